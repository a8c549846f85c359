//! One runtime process for each agent and credential.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use secrecy::ExposeSecret;

use super::{
    Pool,
    bindings::ONE_OFF_PREFIX,
    keyed::{Lease, Retire},
    reset::finish_abandoned,
};
use crate::{
    auth::{Agent, Machine},
    error::Result,
    runtime::{self, Identity, Launch, Runtime, state},
    text::digest,
};

/// No turn lasts this long, so a one-off session of this age was left by a crash.
const ORPHAN_AGE: Duration = Duration::from_secs(3 * 24 * 3600);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RuntimeKey {
    pub agent: Agent,
    pub auth_mode: &'static str,
    pub profile_id: Option<String>,
    /// Covers the token itself, in case a caller rotates it and keeps its profile version.
    pub credential_version: Option<String>,
    pub github_domain: Option<String>,
    /// The runtime's file system is set for the whole process.
    pub incognito: bool,
}

impl RuntimeKey {
    pub fn new(identity: &Identity, incognito: bool) -> Self {
        let token = identity.token();
        Self {
            agent: identity.agent().clone(),
            auth_mode: identity.mode(),
            profile_id: token.map(|token| token.profile_id.clone()),
            credential_version: token.map(|token| {
                format!(
                    "{}:{}",
                    token.profile_version,
                    digest(token.secret.expose_secret(), 32)
                )
            }),
            github_domain: identity.auth().and_then(|auth| auth.github_domain.clone()),
            incognito,
        }
    }
}

impl Retire for Arc<Runtime> {
    async fn retire(self) {
        self.stop().await;
    }
}

/// A runtime that is kept from eviction while this lives.
pub struct Acquired {
    pub runtime: Arc<Runtime>,
    pub lease: Lease<RuntimeKey, Arc<Runtime>>,
}

impl Pool {
    pub(super) fn locate_runtime(&self, machine: &Machine) -> Result<PathBuf> {
        runtime::locate(&self.options.install_dir, &machine.openclaw_dir())
    }

    /// Callers that arrive together share one start.
    pub(super) async fn acquire(
        &self,
        identity: &Identity,
        incognito: bool,
        machine: &Machine,
    ) -> Result<Acquired> {
        let lease = self.runtimes.lease(RuntimeKey::new(identity, incognito));
        let start = async {
            let launch = Launch {
                executable: &self.locate_runtime(machine)?,
                identity,
                incognito,
                env: &machine.env,
            };
            let runtime = Runtime::start(&launch, self.options.unresponsive_timeout_ms.0).await?;
            let home = identity.agent().home.clone();
            self.tasks.spawn_blocking(move || {
                state::remove_sessions(&home, is_orphan);
                finish_abandoned(&home);
            });
            Ok(Arc::new(runtime))
        };
        let runtime = self
            .unless_closed(lease.get_or_start(|runtime| runtime.lost().is_none(), start))
            .await?;
        Ok(Acquired { runtime, lease })
    }
}

fn is_orphan(session_id: &str, folder: &std::fs::DirEntry) -> bool {
    let is_old = |modified: SystemTime| modified.elapsed().is_ok_and(|age| age > ORPHAN_AGE);
    session_id.starts_with(ONE_OFF_PREFIX)
        && folder
            .metadata()
            .and_then(|metadata| metadata.modified())
            .is_ok_and(is_old)
}
