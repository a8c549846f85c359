//! A session that stays in its runtime between turns. It holds no callback of the turn that made it.

use std::{
    fs::File,
    mem,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tokio::time::{Instant, timeout};

use super::{
    footprint::Footprint,
    keyed::Retire,
    runtimes::{RuntimeKey, RuntimeSpec},
};
use crate::{
    error::{Code, Error, Result},
    provider::{Endpoint, Model},
    proxy::{Armed, Editor, Route},
    runtime::{
        Runtime,
        effort::Effort,
        files,
        session::{Session, SessionConfig, Settings},
    },
    text::{digest, to_json},
};

/// A working runtime needs some milliseconds; a frozen one must not hold up an abort.
pub const CLOSE_PATIENCE: Duration = Duration::from_secs(2);

/// What stays the same for the life of a session.
pub struct SessionSpec {
    pub runtime: RuntimeSpec,
    pub model: Model,
    pub endpoint: Option<Arc<Endpoint>>,
    pub working_directory: PathBuf,
}

impl SessionSpec {
    /// A session serves only specs with its own key. Records store it, so its recipe must not change.
    pub fn compat_key(&self) -> String {
        let key = RuntimeKey::new(&self.runtime);
        let credential = (
            key.auth_mode,
            key.profile_id,
            key.credential_version,
            key.github_domain,
            key.incognito,
        );
        let endpoint = self.endpoint.as_ref().map(|endpoint| endpoint.version());
        let model = (&self.model.id, self.model.has_vision(), endpoint);
        digest(
            &to_json(&(credential, model, self.working_directory.to_string_lossy())),
            32,
        )
    }
}

pub struct Attached {
    session: Session,
    settings: Settings,
    /// Its URL and token at the proxy. The token is refused between turns.
    route: Option<Route>,
    /// A file lock that keeps other processes from resuming it.
    hold: Option<File>,
    pub footprint: Footprint,
    /// Asked at eviction, with the session's id: will anyone resume it?
    is_wanted: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

impl Attached {
    /// The runtime does not know of it until `create` or `resume`.
    pub(super) fn new(session: Session, settings: Settings, route: Option<Route>) -> Self {
        Self {
            session,
            settings,
            route,
            hold: None,
            footprint: Footprint::default(),
            is_wanted: Box::new(|_| false),
        }
    }

    pub fn keep_files_if(&mut self, is_wanted: impl Fn(&str) -> bool + Send + Sync + 'static) {
        self.is_wanted = Box::new(is_wanted);
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// False if another process has it attached.
    pub fn try_hold(&mut self) -> bool {
        self.hold = files::hold(&self.session.home, &self.session.id);
        self.hold.is_some()
    }

    pub async fn create(&self, spec: &SessionSpec) -> Result<()> {
        self.session
            .create(&self.config(spec), &self.settings)
            .await
    }

    pub async fn resume(&self, spec: &SessionSpec) -> Result<()> {
        self.session
            .resume(&self.config(spec), &self.settings)
            .await
    }

    /// Makes a new session whose history is `log`.
    pub async fn import(&self, spec: &SessionSpec, log: String) -> Result<()> {
        let Session { runtime, id, home } = &self.session;
        if !spec.runtime.incognito {
            files::write_log(home, id, &log)?;
            return self.resume(spec).await;
        }
        runtime.offer_log(id, Some(log));
        let resumed = self.resume(spec).await;
        runtime.offer_log(id, None);
        resumed
    }

    /// Changes the settings in place. False if that cannot be done, or it is in another runtime.
    pub async fn update(
        &mut self,
        runtime: &Arc<Runtime>,
        model: &Model,
        settings: &Settings,
    ) -> bool {
        if !Arc::ptr_eq(&self.session.runtime, runtime) || self.settings.options != settings.options
        {
            return false;
        }
        let old = mem::replace(&mut self.settings, settings.clone());
        self.session.update(model, &old, settings).await.is_ok()
    }

    fn config<'a>(&'a self, spec: &'a SessionSpec) -> SessionConfig<'a> {
        SessionConfig {
            identity: &spec.runtime.identity,
            model: &spec.model,
            // An incognito runtime's files are ours to serve, with POSIX paths also on Windows.
            working_directory: match spec.runtime.incognito {
                true => Path::new("/"),
                false => &spec.working_directory,
            },
            provider: self.route.as_ref().map(Route::session_provider),
        }
    }

    /// Lets it reach its endpoint while the result lives. A subscription session needs nothing.
    pub fn arm(&self) -> Option<Armed> {
        let route = self.route.as_ref()?;
        route.edit_with(Editor {
            settings: self.settings.request.clone(),
            tools: self.settings.tools.clone(),
            has_effort: self
                .settings
                .effort
                .is_some_and(|effort| effort != Effort::None),
            thinking_budget: self.settings.effort.map(Effort::thinking_tokens),
            reasons: self.settings.reasons,
            context_window: self.settings.context_window,
        });
        route.offer(self.settings.offered_names());
        Some(route.arm())
    }

    pub fn upstream_failure(&self) -> Option<Error> {
        self.route.as_ref().and_then(Route::failure)
    }

    pub fn held_text_at(&self) -> Option<Instant> {
        self.route.as_ref().and_then(Route::held_text_at)
    }

    pub fn take_final_answer(&self) -> Option<String> {
        self.route.as_ref().and_then(Route::take_final_answer)
    }

    /// The endpoint's own error if the proxy saw one, since the runtime rewrites or loses it. Else `error`, redacted.
    pub fn true_cause(&self, error: Error) -> Error {
        let is_local = matches!(
            error.code,
            Code::Aborted | Code::RuntimeLost | Code::Stalled | Code::LimitExceeded
        );
        if let Some(upstream) = self.upstream_failure().filter(|_| !is_local) {
            return upstream;
        }
        let mut message = self.session.runtime.redact(&error.message);
        if let Some(route) = &self.route {
            message = route.redact(&message);
        }
        Error { message, ..error }
    }

    pub async fn detach(&self) {
        if let Ok(Err(error)) = timeout(CLOSE_PATIENCE, self.session.detach()).await {
            tracing::debug!("Could not detach a session: {error}");
        }
    }

    pub async fn delete(self) {
        self.detach().await;
        let Session { home, id, .. } = self.session.clone();
        _ = tokio::task::spawn_blocking(move || files::remove_session(&home, &id)).await;
    }
}

impl Retire for Attached {
    /// Another process may have reset or replaced the session, and detaching writes to its folder again.
    async fn retire(self) {
        if (self.is_wanted)(&self.session.id) {
            self.detach().await;
        } else {
            self.delete().await;
        }
    }
}
