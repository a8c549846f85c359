//! A request's body, streamed. It can be offered to another connection as long as none has read from it.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use bytes::Bytes;
use http_body_util::Limited;
use hyper::body::{Body, Frame, Incoming, SizeHint};

use super::limits::MAX_REQUEST_BYTES;
use super::lock::lock;

#[derive(Clone)]
pub struct RequestBody(Arc<Mutex<Limited<Incoming>>>);

impl From<Incoming> for RequestBody {
    fn from(body: Incoming) -> Self {
        Self(Arc::new(Mutex::new(Limited::new(body, MAX_REQUEST_BYTES))))
    }
}

impl Body for RequestBody {
    type Data = Bytes;
    type Error = <Limited<Incoming> as Body>::Error;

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
