//! Calls about an agent or its account, which need no session.

use std::sync::Arc;

use super::{
    context::acquire,
    plan::{github_identity, session_spec},
};
use crate::{
    api::{FromCaller, LoginOwner, LoginRequest, ModelAccess},
    auth::{self, AgentLocation, Auth, CallerProcess, Credentials, ExplicitAuth, Identity},
    conversation::count_unwritten,
    error::{Error, Result},
    pool::{Acquired, Pool, RuntimeSpec},
    runtime::{
        self, CopilotModelInfo, RuntimeFingerprint, RuntimeInfo,
        account::{self, CopilotAccount, name_credential},
    },
};

pub struct Accounts(pub Arc<Pool>);

impl Accounts {
    pub async fn start_runtime(self, call: FromCaller<ModelAccess>) -> Result<RuntimeInfo> {
        let spec = session_spec(call.request, None, call.process)?;
        Ok(acquire(&self.0, &spec.runtime).await?.runtime.info.clone())
    }

    pub async fn fingerprint_runtime(self, process: CallerProcess) -> Result<RuntimeFingerprint> {
        runtime::fingerprint(runtime::locate(
            &self.0.options.install_dir,
            &process.openclaw_dir(),
        )?)
        .await
    }

    pub async fn count_unwritten(self, call: FromCaller<AgentLocation>) -> Result<u32> {
        let home = auth::locate(&call.request, &call.process)?.home;
        let counting = tokio::task::spawn_blocking(move || count_unwritten(&home));
        counting
            .await
            .map(|count| count as u32)
            .map_err(|_| Error::bug())
    }

    pub async fn list_models(self, call: FromCaller<Credentials>) -> Result<Vec<CopilotModelInfo>> {
        let identity = github_identity(&call.request, &call.process)?;
        let acquired = self.acquire_as(identity.clone(), call.process).await?;
        let listed = account::list_models(&acquired.runtime, &identity).await;
        listed.map_err(|error| name_credential(&identity, error))
    }

    pub async fn account(self, call: FromCaller<Credentials>) -> Result<CopilotAccount> {
        let identity = github_identity(&call.request, &call.process)?;
        let acquired = self.acquire_as(identity.clone(), call.process).await?;
        let described = account::describe(&acquired.runtime, &identity).await;
        described.map_err(|error| name_credential(&identity, error))
    }

    pub async fn login(self, call: FromCaller<LoginRequest>) -> Result<()> {
        let auth = logged_in_user(call.request.owner, &call.process)?;
        let acquired = self
            .acquire_as(Identity::GitHub(auth.clone()), call.process)
            .await?;
        let outcome = account::log_in(&acquired.runtime, &auth, &call.request.token).await;
        // A running process keeps its old login.
        acquired.retire().await;
        outcome
    }

    pub async fn logout(self, call: FromCaller<LoginOwner>) -> Result<()> {
        let auth = logged_in_user(call.request, &call.process)?;
        let acquired = self
            .acquire_as(Identity::GitHub(auth), call.process)
            .await?;
        let outcome = account::log_out(&acquired.runtime).await;
        acquired.retire().await;
        outcome
    }

    async fn acquire_as(&self, identity: Identity, process: CallerProcess) -> Result<Acquired> {
        acquire(
            &self.0,
            &RuntimeSpec {
                identity,
                incognito: false,
                process,
            },
        )
        .await
    }
}

fn logged_in_user(owner: LoginOwner, process: &CallerProcess) -> Result<Auth> {
    let credentials = Credentials {
        location: owner.agent,
        github_domain: owner.github_domain,
        auth: Some(ExplicitAuth {
            use_logged_in_user: Some(true),
            ..ExplicitAuth::default()
        }),
        ..Credentials::default()
    };
    auth::resolve(&credentials, process)
}
