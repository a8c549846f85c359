//! A session that stays in its runtime between turns. It holds nothing of the turn that made it.

use std::{fs::File, time::Duration};

use tokio::time::timeout;

use super::{bindings::Address, keyed::Retire};
use crate::{
    error::{Code, Error},
    proxy::Route,
    runtime::{
        session::{Session, Settings},
        state,
    },
};

/// A sound runtime needs some milliseconds; a frozen one must not hold up an abort.
pub const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

pub struct Attached {
    pub session: Session,
    pub settings: Settings,
    /// The session's own door in the proxy, shut between turns.
    pub route: Option<Route>,
    /// Keeps other processes from resuming it.
    pub hold: Option<File>,
    pub address: Option<Address>,
}

impl Attached {
    /// The proxy saw the endpoint's own words, which the runtime rewrites or loses.
    pub fn explain(&self, error: Error) -> Error {
        let is_local = matches!(
            error.code,
            Code::Aborted | Code::RuntimeLost | Code::Stalled | Code::LimitExceeded
        );
        let upstream = self
            .route
            .as_ref()
            .and_then(Route::take_failure)
            .filter(|_| !is_local);
        upstream.unwrap_or_else(|| {
            let message = self.session.runtime.redact(&error.message);
            Error {
                message: self
                    .route
                    .as_ref()
                    .map(|route| route.redact(&message))
                    .unwrap_or(message),
                ..error
            }
        })
    }

    pub async fn detach(&self) {
        if let Ok(Err(error)) = timeout(CLOSE_PATIENCE, self.session.detach()).await {
            tracing::debug!("Could not detach a session: {error}");
        }
    }

    pub async fn delete(self) {
        self.detach().await;
        state::remove_session(&self.session.home, &self.session.id);
    }
}

impl Retire for Attached {
    /// Another process may have reset or replaced the session, and detaching writes to its folder again.
    async fn retire(self) {
        let binding = self.address.as_ref().and_then(Address::read_binding);
        if binding
            .and_then(|binding| binding.session)
            .is_some_and(|bound| bound.id == self.session.id)
        {
            self.detach().await;
        } else {
            self.delete().await;
        }
    }
}
