//! A request's body, streamed or edited. It can be offered to another connection as long as none has read from it.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body_util::{BodyExt, Either, LengthLimitError, Limited};
use hyper::body::{Body, Frame, Incoming, SizeHint};

use super::edit::Pieces;
use super::limits::MAX_REQUEST_BYTES;
use super::lock::lock;
use super::reply::UpstreamFailure;
use crate::error::Code;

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

/// `collect` would hold the body twice while it joins the frames.
pub async fn read_whole(body: Incoming) -> Result<Bytes, UpstreamFailure> {
    let mut whole = Vec::with_capacity(body.size_hint().lower() as usize);
    let mut body = Limited::new(body, MAX_REQUEST_BYTES);
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| match error.is::<LengthLimitError>() {
            true => UpstreamFailure::too_large(),
            false => UpstreamFailure::refused(
                Code::InvalidInput,
                format!("The request to the BYOK proxy broke off ({error}). Send it again."),
            ),
        })?;
        whole.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
    }
    Ok(whole.into())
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
