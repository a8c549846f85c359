//! What the parts of one turn or compaction share.

use std::{sync::Arc, time::Duration};

use tokio::sync::oneshot;

use super::{control::Control, plan::Plan, spending::Spending};
use crate::{
    api::{FullTranscript, Outcome, TurnCallbacks, promptly},
    conversation::{Conversation, ResetHandle, Store, remove_crash_leftovers},
    error::Result,
    pool::{Acquired, Pool, RuntimeSpec, SessionSlot},
    turn::TurnEvent,
};

pub struct Callbacks {
    pub turn: Arc<dyn TurnCallbacks>,
    /// Without one, the conversation is kept in a journal of ours.
    pub transcript: Option<Arc<dyn FullTranscript>>,
}

pub struct RunContext {
    pub pool: Arc<Pool>,
    pub store: Arc<Store>,
    pub plan: Plan,
    pub callbacks: Callbacks,
    pub control: Arc<Control>,
    /// Absent on the user's own endpoint.
    pub spending: Option<Spending>,
    /// Absent for a one-off session.
    pub reset_handle: Option<Arc<ResetHandle>>,
}

impl RunContext {
    pub fn inactivity(&self) -> Duration {
        self.plan
            .inactivity
            .unwrap_or(self.pool.options.inactivity_timeout_ms.0)
    }

    /// Tells the caller of events outside a try.
    pub async fn tell(&self, events: &[TurnEvent]) {
        if self.plan.has.events && !events.is_empty() {
            _ = self
                .control
                .unless_aborted(promptly(self.callbacks.turn.events(events)))
                .await;
        }
    }

    /// Waits for the conversation's earlier calls in this pool.
    pub async fn lock_session(&self) -> Result<SessionSlot> {
        let Some(handle) = &self.reset_handle else {
            return Ok(SessionSlot::unshared());
        };
        self.control
            .unless_aborted(async { Ok(self.pool.lock_session(handle.files().folder()).await) })
            .await
    }

    /// Waits for the conversation's calls in other processes.
    pub async fn open(&self, slot: SessionSlot) -> Result<Conversation<'_>> {
        let opening = async {
            let mut claim = None;
            if let Some(handle) = &self.reset_handle {
                claim = Some(
                    self.store
                        .claim(handle, self.pool.options.inactivity_timeout_ms.0)
                        .await?,
                );
            }
            let transcript = self.callbacks.transcript.clone();
            Conversation::open(&self.pool, &self.plan.spec, slot, claim, transcript).await
        };
        self.control.unless_aborted(opening).await
    }
}

/// A runtime from the pool. When one starts, what a crash left in its home is removed.
pub async fn acquire(pool: &Pool, spec: &RuntimeSpec) -> Result<Acquired> {
    let acquired = pool.acquire(spec).await?;
    if acquired.is_new {
        let home = spec.identity.agent().home.clone();
        pool.tasks
            .spawn_blocking(move || remove_crash_leftovers(&home));
    }
    Ok(acquired)
}

/// Lets a call answer its caller before it has given up the conversation. Only the first answer counts.
pub struct Reply<T>(Option<oneshot::Sender<Outcome<T>>>);

impl<T> Reply<T> {
    pub fn channel() -> (Self, oneshot::Receiver<Outcome<T>>) {
        let (sender, receiver) = oneshot::channel();
        (Self(Some(sender)), receiver)
    }

    pub fn send(&mut self, outcome: Outcome<T>) {
        if let Some(sender) = self.0.take() {
            _ = sender.send(outcome);
        }
    }
}
