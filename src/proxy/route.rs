//! A route is one session's way to its endpoint: a path, a token, and the times at which the token works.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};

use subtle::ConstantTimeEq;
use tokio::time::Instant;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::client::Client;
use super::edit::Editor;
use super::lock::lock;
use super::screen::Findings;
use crate::error::{Code, Error};
use crate::provider::{Dialect, Endpoint, SessionProvider, Target};
use crate::secret::{Secret, redact};
use crate::text::random_id;
use crate::tools::OfferedNames;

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
    /// Of the latest request. A pool's session makes one at a time, and nobody else reads this.
    latest: Mutex<Findings>,
    /// A pool acts on failures itself, so the runtime is told less of them.
    is_in_pool: AtomicBool,
    caps_output: AtomicBool,
    /// Without one, a request's body is streamed as it is.
    editor: Mutex<Option<Arc<Editor>>>,
    offered: Mutex<OfferedNames>,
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
        let editor = (target.dialect == Dialect::Ollama).then(|| {
            Editor {
                has_effort: true,
                ..Editor::default()
            }
            .into()
        });
        let upstream = Arc::new(Upstream {
            editor: editor.into(),
            target,
            client,
            token,
            attempt: Mutex::default(),
            removed: CancellationToken::new(),
            latest: Mutex::default(),
            is_in_pool: false.into(),
            caps_output: false.into(),
            offered: Mutex::default(),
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
        // After an output limit the runtime asks for more at once, before a turn can stop it.
        let is_spent = upstream.caps_output.load(Ordering::Relaxed)
            && lock(&upstream.latest).reached_output_limit;
        (bool::from(is_own) && !is_spent).then(|| (upstream, attempt.token().clone()))
    }
}

impl Upstream {
    pub fn is_in_pool(&self) -> bool {
        self.is_in_pool.load(Ordering::Relaxed)
    }

    pub fn editor(&self) -> Option<Arc<Editor>> {
        lock(&self.editor).clone()
    }

    pub fn offered(&self) -> OfferedNames {
        lock(&self.offered).clone()
    }

    /// Told of an overflow, the runtime would compact by itself.
    pub fn hides(&self, error: &Error) -> bool {
        error.code == Code::ContextOverflow && self.is_in_pool()
    }

    /// Replaces all that is known of the latest request.
    pub fn record(&self, error: Option<Error>) {
        *lock(&self.latest) = Findings::default();
        self.note(Findings {
            error,
            ..Findings::default()
        });
    }

    pub fn note(&self, findings: Findings) {
        if let Some(error) = &findings.error {
            tracing::debug!("A BYOK request failed: {error}");
        }
        let mut latest = lock(&self.latest);
        latest.error = latest.error.take().or(findings.error);
        latest.final_answer = findings.final_answer.or(latest.final_answer.take());
        latest.held_text_at = latest.held_text_at.max(findings.held_text_at);
        latest.reached_output_limit |= findings.reached_output_limit;
    }
}

impl Route {
    /// The loopback URL and this route's token, with no real key or configured header.
    pub fn session_provider(&self) -> &SessionProvider {
        &self.session_provider
    }

    pub fn join_pool(&self) {
        self.upstream.is_in_pool.store(true, Ordering::Relaxed);
    }

    /// Once a reply has reached the output limit, the attempt's further requests are refused.
    pub fn cap_output(&self) {
        self.upstream.caps_output.store(true, Ordering::Relaxed);
    }

    /// For each request from now on.
    pub fn edit_with(&self, editor: Editor) {
        *lock(&self.upstream.editor) = Some(editor.into());
    }

    /// A misspelled call in a reply is repaired to one of these.
    pub fn offer(&self, names: OfferedNames) {
        *lock(&self.upstream.offered) = names;
    }

    pub fn held_text_at(&self) -> Option<Instant> {
        lock(&self.upstream.latest).held_text_at
    }

    pub fn take_final_answer(&self) -> Option<String> {
        lock(&self.upstream.latest).final_answer.take()
    }

    pub fn arm(&self) -> Armed {
        let mut running = lock(&self.upstream.attempt);
        let attempt = running.upgrade().unwrap_or_else(|| {
            self.upstream.record(None);
            Arc::new(self.upstream.removed.child_token().drop_guard())
        });
        *running = Arc::downgrade(&attempt);
        Armed { _attempt: attempt }
    }

    pub fn redact(&self, text: &str) -> String {
        redact(text, &self.upstream.target.secrets)
    }

    /// The latest request's real failure, classified and redacted. A success or a new attempt clears it.
    pub fn failure(&self) -> Option<Error> {
        lock(&self.upstream.latest).error.clone()
    }
}

impl Drop for Route {
    fn drop(&mut self) {
        lock(&self.routes.0).remove(&self.id);
        self.upstream.removed.cancel();
    }
}
