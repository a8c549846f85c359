//! An edited body. Its long runs are slices of the original, so that a large body is in memory only once.

use std::{
    collections::VecDeque,
    convert::Infallible,
    io,
    pin::Pin,
    task::{Context, Poll},
};

use bytes::{Bytes, BytesMut};
use hyper::body::{Body, Frame, SizeHint};

/// A shorter run costs less to copy than to send by itself.
const MIN_SHARED_BYTES: usize = 512;
/// Pieces are joined up to this size as they are sent, since each frame can cost a TLS record and a system call.
const FRAME_BYTES: usize = 64 << 10;

pub struct Pieces {
    source: Bytes,
    done: VecDeque<Bytes>,
    open: BytesMut,
    length: usize,
}

impl Pieces {
    pub fn new(source: Bytes) -> Self {
        Self {
            source,
            done: VecDeque::new(),
            open: BytesMut::new(),
            length: 0,
        }
    }

    fn close_piece(&mut self) {
        if !self.open.is_empty() {
            self.done.push_back(self.open.split().freeze());
        }
    }
}

impl io::Write for Pieces {
    fn write(&mut self, run: &[u8]) -> io::Result<usize> {
        if run.len() >= MIN_SHARED_BYTES && self.source.as_ptr_range().contains(&run.as_ptr()) {
            self.close_piece();
            self.done.push_back(self.source.slice_ref(run));
        } else {
            self.open.extend_from_slice(run);
        }
        self.length += run.len();
        Ok(run.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.close_piece();
        Ok(())
    }
}

/// The frames to send.
impl Iterator for Pieces {
    type Item = Bytes;

    fn next(&mut self) -> Option<Bytes> {
        self.close_piece();
        let mut frame = BytesMut::with_capacity(self.length.min(FRAME_BYTES));
        while let Some(piece) = self.done.front_mut().filter(|_| frame.len() < FRAME_BYTES) {
            frame.extend_from_slice(&piece.split_to(piece.len().min(FRAME_BYTES - frame.len())));
            self.done.pop_front_if(|piece| piece.is_empty());
        }
        self.length -= frame.len();
        (!frame.is_empty()).then(|| frame.freeze())
    }
}

impl Body for Pieces {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        Poll::Ready(self.next().map(Frame::data).map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        self.length == 0
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.length as u64)
    }
}
