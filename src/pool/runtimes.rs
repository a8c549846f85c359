//! One runtime process for each agent and credential.

use std::sync::Arc;

use tokio_util::task::task_tracker::TaskTrackerToken;

use super::keyed::{Lease, Retire};
use crate::{
    auth::{Agent, AuthMode, CallerProcess, Identity},
    error::Result,
    runtime::{Launch, Link, Runtime},
    text::digest,
};

/// Starts a runtime. Tests give one that stays in their process.
pub type Launcher = Box<dyn Fn(&Launch) -> Result<Link> + Send + Sync>;

/// All that decides which runtime serves a call.
pub struct RuntimeSpec {
    pub identity: Identity,
    pub incognito: bool,
    pub process: CallerProcess,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RuntimeKey {
    pub agent: Agent,
    pub auth_mode: AuthMode,
    pub profile_id: Option<String>,
    /// Covers the token itself, in case a caller rotates it and keeps its profile version.
    pub credential_version: Option<String>,
    pub github_domain: Option<String>,
    /// The runtime's file system is set for the whole process.
    pub incognito: bool,
}

impl RuntimeKey {
    pub fn new(spec: &RuntimeSpec) -> Self {
        let identity = &spec.identity;
        let token = identity.token();
        Self {
            agent: identity.agent().clone(),
            auth_mode: identity.mode(),
            profile_id: token.map(|token| token.profile_id.clone()),
            credential_version: token.map(|token| {
                format!(
                    "{}:{}",
                    token.profile_version,
                    digest(token.secret.expose(), 32)
                )
            }),
            github_domain: identity.auth().and_then(|auth| auth.github_domain.clone()),
            incognito: spec.incognito,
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
    /// Whether this call started it.
    pub is_new: bool,
    pub(super) lease: Lease<RuntimeKey, Arc<Runtime>>,
    pub(super) _user: TaskTrackerToken,
}

impl Acquired {
    /// Stops the runtime. Its next user starts a new one.
    pub async fn retire(self) {
        self.lease.retire().await;
    }
}
