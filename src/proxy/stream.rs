//! A successful reply's body. A task of its own reads it, so that cancelling works while the runtime is not reading.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll, ready};

use bytes::{Bytes, BytesMut};
use futures_util::FutureExt;
use http_body_util::BodyExt;
use hyper::body::{Body, Frame};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::causes::root_cause;
use super::limits::IDLE_TIMEOUT;
use super::lock::lock;
use super::ollama_reply::OllamaReply;
use super::route::Upstream;
use super::screen::Screen;
use crate::error::{Code, Error, Result};
use crate::failure::classify;

/// Merging stops here, which with a queue of one piece bounds what a stream holds.
const MERGE_BYTES: usize = 32 << 10;

/// `None` marks the end. A queue that closes without it is a cut, which the runtime must not take for an end.
type Piece = Option<Bytes>;

pub struct Relay {
    upstream: reqwest::Body,
    translation: Option<OllamaReply>,
    queue: mpsc::Sender<Piece>,
}

pub struct Relayed(mpsc::Receiver<Piece>);

pub fn relay(upstream: reqwest::Body, translation: Option<OllamaReply>) -> (Relay, Relayed) {
    let (queue, pieces) = mpsc::channel(1);
    (
        Relay {
            upstream,
            translation,
            queue,
        },
        Relayed(pieces),
    )
}

pub fn silence() -> Error {
    Error::new(
        Code::Stalled,
        format!(
            "The provider sent nothing for {} minutes. Try again, or use another model.",
            IDLE_TIMEOUT.as_secs() / 60
        ),
    )
}

impl Relay {
    /// Ends with the body, or when the runtime hangs up. The error is the endpoint's.
    pub async fn run(mut self, route: &Upstream) -> Result<()> {
        let (queue, last_piece) = (self.queue.clone(), Mutex::new(Instant::now()));
        // One timer for the whole stream: setting one for each chunk costs a fifth of the relay's CPU.
        let idle = async {
            let deadline = || *lock(&last_piece) + IDLE_TIMEOUT;
            while deadline() > Instant::now() {
                sleep_until(deadline()).await;
            }
        };
        tokio::select! {
            biased;
            ended = self.pump(route, &last_piece) => ended,
            () = queue.closed() => Ok(()),
            () = idle => Err(silence()),
        }
    }

    async fn pump(&mut self, route: &Upstream, last_piece: &Mutex<Instant>) -> Result<()> {
        let offered = route.offered();
        let mut screen = Screen::new(&route.target.secrets, &offered, route.is_in_pool());
        loop {
            let mut next = Some(next_chunk(&mut self.upstream).await);
            *lock(last_piece) = Instant::now();
            // Each write costs a system call and a wake-up of the runtime, so chunks that have already
            // arrived go as one. Nothing waits for the network.
            let mut merged = BytesMut::new();
            while let Some(Ok(Some(chunk))) = &next {
                merged.extend_from_slice(chunk);
                next = None;
                if merged.len() < MERGE_BYTES {
                    let_others_run().await;
                    next = next_chunk(&mut self.upstream).now_or_never();
                }
            }
            let is_last = matches!(next, Some(Ok(None)));
            if let Some(translation) = &mut self.translation {
                merged = translation.pass(merged, is_last);
            }
            let (piece, findings) = screen.pass(merged, is_last);
            // The runtime takes some errors for an answer, but never a cut.
            let must_cut = findings.error.is_some() && route.is_in_pool();
            route.note(findings);
            if (!piece.is_empty() && self.queue.send(Some(piece)).await.is_err()) || must_cut {
                return Ok(());
            }
            if let Some(end) = next {
                end?;
                _ = self.queue.send(None).await;
                return Ok(());
            }
        }
    }
}

async fn next_chunk(upstream: &mut reqwest::Body) -> Result<Option<Bytes>> {
    let frame = upstream.frame().await.transpose().map_err(|error| {
        let cause = root_cause(&error);
        classify(None, &format!("the reply broke off ({cause})"), None)
    })?;
    // Trailers come last, so they count as the end.
    Ok(frame.and_then(|frame| frame.into_data().ok()))
}

/// Lets the connection's task decode its next chunk. Tokio's `yield_now` would also poll the sockets.
async fn let_others_run() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

impl Body for Relayed {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        Poll::Ready(match ready!(self.0.poll_recv(context)) {
            Some(piece) => piece.map(|bytes| Ok(Frame::data(bytes))),
            None => Some(Err(io::ErrorKind::UnexpectedEof.into())),
        })
    }
}
