//! A route is one session's way to its endpoint: a path, a token, and the times at which the token works.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use subtle::ConstantTimeEq;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::client::Client;
use super::lock::lock;
use crate::error::{Code, Error};
use crate::failure::is_worth_retrying;
use crate::provider::{Endpoint, SessionProvider, Target};
use crate::secret::{Secret, redact};
use crate::text::random_id;

#[derive(Clone, Default)]
pub struct Routes(Arc<Mutex<HashMap<String, Arc<Upstream>>>>);

/// The part of a route that its requests share.
pub struct Upstream {
    pub target: Target,
    pub client: Client,
    token: Secret,
    /// Alive while an `Armed` is.
    attempt: Mutex<Weak<DropGuard>>,
    /// A child of this is cancelled when its attempt ends, and all are when the route is dropped.
    removed: CancellationToken,
    failure: Mutex<Option<Error>>,
    /// The answer to the retry that the runtime is about to make.
    next_reply: Mutex<Option<Error>>,
    hides_overflows: AtomicBool,
}

/// Dropping it unregisters the route and cancels its requests.
pub struct Route {
    id: String,
    session_provider: SessionProvider,
    upstream: Arc<Upstream>,
    routes: Routes,
}

/// The route's token works while one of these lives. Dropping the last cancels the requests in flight.
#[must_use = "the route is disarmed when this is dropped"]
pub struct Armed {
    _attempt: Arc<DropGuard>,
}

impl Routes {
    pub fn add(
        &self,
        listener: SocketAddr,
        endpoint: &Endpoint,
        target: Target,
        client: Client,
    ) -> Route {
        // The runtime saves a failing URL in its log, so the token is no part of it.
        let id = random_id();
        let token = Secret::from(random_id().as_str());
        let session_provider =
            endpoint.behind_proxy(&format!("http://{listener}/{id}"), token.clone());
        let upstream = Arc::new(Upstream {
            target,
            client,
            token,
            attempt: Mutex::default(),
            removed: CancellationToken::new(),
            failure: Mutex::default(),
            next_reply: Mutex::default(),
            hides_overflows: false.into(),
        });
        lock(&self.0).insert(id.clone(), upstream.clone());
        Route {
            id,
            session_provider,
            upstream,
            routes: self.clone(),
        }
    }

    /// The route and the end of its attempt, if `token` is this route's and an attempt is running.
    pub fn admit(&self, id: &str, token: &[u8]) -> Option<(Arc<Upstream>, CancellationToken)> {
        let upstream = lock(&self.0).get(id)?.clone();
        let attempt = lock(&upstream.attempt).upgrade()?;
        let is_own = upstream.token.expose().as_bytes().ct_eq(token);
        bool::from(is_own).then(|| (upstream, attempt.token().clone()))
    }
}

impl Upstream {
    /// The headers are out, so it is too late to tell the runtime not to retry.
    pub fn record_embedded(&self, error: Error) {
        let is_hopeless = match error.code {
            Code::ContextOverflow => self.hides(&error),
            _ => !is_worth_retrying(&error),
        };
        *lock(&self.next_reply) = is_hopeless.then(|| error.clone());
        self.record(Some(error));
    }

    pub fn hides(&self, error: &Error) -> bool {
        error.code == Code::ContextOverflow && self.hides_overflows.load(Ordering::Relaxed)
    }

    pub fn take_next_reply(&self) -> Option<Error> {
        lock(&self.next_reply).take()
    }

    pub fn record(&self, failure: Option<Error>) {
        if let Some(error) = &failure {
            tracing::debug!("A BYOK request failed: {error}");
        }
        *lock(&self.failure) = failure;
    }
}

impl Route {
    /// The loopback URL and this route's token, with no real key or configured header.
    pub fn session_provider(&self) -> &SessionProvider {
        &self.session_provider
    }

    /// Keeps the runtime from compacting by itself, for an owner that does so.
    pub fn hide_overflows(&self) {
        self.upstream.hides_overflows.store(true, Ordering::Relaxed);
    }

    pub fn arm(&self) -> Armed {
        let mut running = lock(&self.upstream.attempt);
        let attempt = running.upgrade().unwrap_or_else(|| {
            self.upstream.record(None);
            self.upstream.take_next_reply();
            Arc::new(self.upstream.removed.child_token().drop_guard())
        });
        *running = Arc::downgrade(&attempt);
        Armed { _attempt: attempt }
    }

    pub fn redact(&self, text: &str) -> String {
        redact(text, &self.upstream.target.secrets)
    }

    /// The latest request's real failure, classified and redacted. A success or a new attempt clears it.
    pub fn take_failure(&self) -> Option<Error> {
        lock(&self.upstream.failure).take()
    }
}

impl Drop for Route {
    fn drop(&mut self) {
        lock(&self.routes.0).remove(&self.id);
        self.upstream.removed.cancel();
    }
}
