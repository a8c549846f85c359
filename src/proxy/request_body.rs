//! A request's body, streamed or edited. It can be offered to another connection as long as none has read from it.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body_util::{Either, Limited};
use hyper::body::{Body, Frame, Incoming, SizeHint};

use super::edit::Pieces;
use super::limits::MAX_REQUEST_BYTES;
use super::lock::lock;

type Source = Either<Limited<Incoming>, Pieces>;

#[derive(Clone)]
pub struct RequestBody(Arc<Mutex<Source>>);

impl From<Incoming> for RequestBody {
    fn from(body: Incoming) -> Self {
        Self(Arc::new(
            Either::Left(Limited::new(body, MAX_REQUEST_BYTES)).into(),
        ))
    }
}

impl From<Pieces> for RequestBody {
    fn from(body: Pieces) -> Self {
        Self(Arc::new(Either::Right(body).into()))
    }
}

impl Body for RequestBody {
    type Data = Bytes;
    type Error = <Source as Body>::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        Pin::new(&mut *lock(&self.0)).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        lock(&self.0).is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        lock(&self.0).size_hint()
    }
}
