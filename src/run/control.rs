//! The caller's handle on a running call: abort it, finish it early, steer it.

use std::{
    collections::HashMap,
    mem,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::sync::{Notify, oneshot};
use tokio_util::sync::CancellationToken;

use crate::{
    error::{Code, Error, Result},
    runtime::session::{Session, UserInput},
    turn::{TurnState, User},
};

/// How long a callback has, once the turn has been stopped, to finish or to say what it did.
pub const ABORT_GRACE: Duration = Duration::from_secs(2);
const MAX_WAITING_STEERS: usize = 256;

#[derive(Default)]
pub struct Control {
    pub cancel: CancellationToken,
    /// Once the prompt is sent, an abort must wait for the turn to report what it did.
    sent: AtomicBool,
    finish_wanted: AtomicBool,
    pub(super) changed: Notify,
    steering: Mutex<Steering>,
}

#[derive(Default)]
struct Steering {
    /// Present while the turn takes messages.
    session: Option<Session>,
    /// Written to the runtime, and not yet known to the turn.
    sent: Vec<(String, User)>,
    sends: Vec<BoxFuture<'static, Result<()>>>,
    receipts: HashMap<String, oneshot::Sender<()>>,
}

impl Control {
    /// For a request of our own within this call. It is aborted with the call, and cannot be steered.
    pub(super) fn child(&self) -> Self {
        Self {
            cancel: self.cancel.child_token(),
            ..Self::default()
        }
    }

    pub fn finish(&self) {
        self.finish_wanted.store(true, Ordering::SeqCst);
        self.changed.notify_one();
    }

    /// For work that is safe to drop at any point.
    pub async fn unless_aborted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.cancel
            .run_until_cancelled(work)
            .await
            .ok_or_else(Error::aborted)?
    }

    /// Called just before the prompt is sent. With `aborted_before_send`, it is right only on one thread.
    pub(super) fn mark_sent(&self) -> Result<()> {
        if self.cancel.is_cancelled() {
            return Err(Error::aborted());
        }
        self.sent.store(true, Ordering::SeqCst);
        Ok(())
    }

    /// Before the send there is nothing to report, so such an abort need not wait for a slow start.
    pub(super) async fn aborted_before_send(&self) {
        self.cancel.cancelled().await;
        if self.sent.load(Ordering::SeqCst) {
            std::future::pending().await
        }
    }

    /// Ends `ABORT_GRACE` after an abort. It bounds callbacks that otherwise have no time limit.
    pub(super) async fn abort_grace(&self) {
        self.cancel.cancelled().await;
        tokio::time::sleep(ABORT_GRACE).await;
    }

    pub fn is_steerable(&self) -> bool {
        self.steering.lock().unwrap().session.is_some()
            && !self.cancel.is_cancelled()
            && !self.finish_wanted.load(Ordering::SeqCst)
    }

    /// The frame is with the writer when this returns. The future tells whether the turn took the message.
    pub fn steer(&self, input: UserInput) -> Result<impl Future<Output = Result<()>> + use<>> {
        input.check_size()?;
        let not_taken = || {
            Error::new(
                Code::NotSteerable,
                "The turn is not taking messages. Send this one as a new turn.",
            )
        };
        let is_open = self.is_steerable();
        let mut steering = self.steering.lock().unwrap();
        let session = steering
            .session
            .as_ref()
            .filter(|_| is_open)
            .ok_or_else(not_taken)?;
        if steering.receipts.len() >= MAX_WAITING_STEERS
            || steering.receipts.contains_key(&input.prompt_id)
        {
            let message = format!(
                "At most {MAX_WAITING_STEERS} steering messages may wait, each with an id of its own."
            );
            return Err(Error::new(Code::LimitExceeded, message));
        }
        let send = session.steer(&input).boxed();
        let (receipt, taken) = oneshot::channel();
        steering.sends.push(send);
        steering.receipts.insert(input.prompt_id.clone(), receipt);
        steering.sent.push((input.marker(), input.into()));
        self.changed.notify_one();
        Ok(taken.map(move |taken| taken.map_err(|_| not_taken())))
    }

    /// Runs one step of the turn under the steering lock, so that no message slips in as the turn ends.
    /// Returns the runtime's pending answers to the messages that were sent meanwhile.
    pub(super) fn step(
        &self,
        state: &mut TurnState,
        session: &Session,
        step: impl FnOnce(&mut TurnState),
    ) -> Vec<BoxFuture<'static, Result<()>>> {
        let mut steering = self.steering.lock().unwrap();
        for (marker, message) in steering.sent.drain(..) {
            state.steered(marker, message);
        }
        if self.finish_wanted.load(Ordering::SeqCst) {
            state.finish();
        }
        step(state);
        if state.is_steerable() != steering.session.is_some() {
            steering.session = state.is_steerable().then(|| session.clone());
        }
        mem::take(&mut steering.sends)
    }

    /// The way to tell a steering message's sender that it is in the conversation.
    pub(super) fn take_receipt(&self, message_id: &str) -> Option<oneshot::Sender<()>> {
        self.steering.lock().unwrap().receipts.remove(message_id)
    }

    /// Tells the senders of the messages that were never taken.
    pub(super) fn close(&self) {
        *self.steering.lock().unwrap() = Steering::default();
    }
}
