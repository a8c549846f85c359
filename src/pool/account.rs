//! What the runtime can tell of a GitHub account, and its stored login.

use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    Pool,
    request::{explain, github_identity},
};
use crate::{
    auth::{self, Auth, Credentials},
    error::{Code, Error, Result},
    json::{machine_of, parse_input},
    runtime::{Identity, Runtime, event::is_about_auth},
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelInfo {
    id: Value,
    name: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    context_window: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u64>,
    vision: bool,
    reasoning_efforts: Vec<Value>,
}

#[derive(Serialize)]
pub struct Account {
    #[serde(skip_serializing_if = "Option::is_none")]
    login: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<String>,
    quotas: Vec<Quota>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Quota {
    name: String,
    #[serde(alias = "isUnlimitedEntitlement")]
    unlimited: bool,
    #[serde(alias = "usedRequests")]
    used: f64,
    #[serde(alias = "entitlementRequests")]
    entitlement: f64,
}

impl Pool {
    pub async fn list_models(&self, request: &str) -> Result<Vec<ModelInfo>> {
        let listed: Value = self
            .as_account(request, |runtime, user| async move {
                runtime.call("models.list", &user).await
            })
            .await?;
        let is_usable = |model: &&Value| {
            !matches!(
                model["policy"]["state"].as_str(),
                Some("disabled" | "unconfigured")
            )
        };
        let describe = |model: &Value| ModelInfo {
            id: model["id"].clone(),
            name: model["name"].clone(),
            context_window: model["capabilities"]["limits"]["max_context_window_tokens"]
                .as_u64()
                .filter(|&tokens| tokens > 0),
            max_tokens: model["capabilities"]["limits"]["max_output_tokens"]
                .as_u64()
                .filter(|&tokens| tokens > 0),
            vision: model["capabilities"]["supports"]["vision"] == true,
            reasoning_efforts: model["supportedReasoningEfforts"]
                .as_array()
                .cloned()
                .unwrap_or_default(),
        };
        Ok(listed["models"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(is_usable)
            .map(describe)
            .collect())
    }

    pub async fn account(&self, request: &str) -> Result<Account> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Quotas {
            quota_snapshots: Map<String, Value>,
        }
        self.as_account(request, |runtime, user| async move {
            let current: Value = runtime.call("account.getCurrentAuth", &json!({})).await?;
            let quotas: Quotas = runtime.call("account.getQuota", &user).await?;
            let user = &current["authInfo"];
            let quota = |(name, snapshot)| {
                Some(Quota {
                    name,
                    ..serde_json::from_value(snapshot).ok()?
                })
            };
            Ok(Account {
                login: user["login"]
                    .as_str()
                    .or(user["copilotUser"]["login"].as_str())
                    .map(String::from),
                host: user["host"].as_str().map(String::from),
                quotas: quotas
                    .quota_snapshots
                    .into_iter()
                    .filter_map(quota)
                    .collect(),
            })
        })
        .await
    }

    async fn as_account<T, F: Future<Output = Result<T>>>(
        &self,
        request: &str,
        work: impl FnOnce(Arc<Runtime>, Value) -> F,
    ) -> Result<T> {
        let machine = machine_of(request)?;
        let identity = github_identity(&parse_input(request)?, &machine)?;
        let acquired = self.acquire(&identity, false, &machine).await?;
        // In offline mode the runtime ignores the token that it was started with.
        let user = identity.token().map_or(
            json!({}),
            |token| json!({ "gitHubToken": token.secret.expose_secret() }),
        );
        work(acquired.runtime.clone(), user)
            .await
            .map_err(|error| explain(&identity, error))
    }

    pub async fn login(&self, request: &str) -> Result<()> {
        #[derive(Deserialize)]
        struct Login {
            token: SecretString,
        }
        let Login { token } = parse_input(request)?;
        let token = token.expose_secret().trim();
        let outcome = self.as_logged_in_user(request, |runtime, auth| async move {
            let host = format!("https://{}", auth.github_domain.as_deref().unwrap_or("github.com"));
            let answer: Value = runtime.call("account.login", &json!({ "host": host, "token": token })).await?;
            if answer["storedInVault"] == true {
                return Ok(());
            }
            let message = format!(
                "The token was not saved, because this machine has no keychain. Use `openclaw models auth login-github-copilot` instead or, \
                 to keep it in a plain file, set \"storeTokenPlaintext\": true in {} and log in again.",
                auth.agent.home.join("settings.json").display()
            );
            Err(Error::new(Code::StorageFailed, message))
        });
        outcome.await.map_err(|error| {
            let message = error.message.replace(token, "[redacted]");
            if is_about_auth(&message) {
                let fix = "Give a current one, such as `gh auth token` prints.";
                return Error::new(
                    Code::AuthRejected,
                    format!("GitHub rejected the token: {message}. {fix}"),
                );
            }
            Error { message, ..error }
        })
    }

    pub async fn logout(&self, request: &str) -> Result<()> {
        self.as_logged_in_user(request, |runtime, _| async move {
            let current: Value = runtime.call("account.getCurrentAuth", &json!({})).await?;
            match &current["authInfo"] {
                user if user["type"] == "user" => runtime
                    .call::<Value, _>("account.logout", &json!({ "authInfo": user }))
                    .await
                    .map(drop),
                // Nobody, or the GitHub CLI's user, who is not ours to log out.
                _ => Ok(()),
            }
        })
        .await
    }

    async fn as_logged_in_user<F: Future<Output = Result<()>>>(
        &self,
        request: &str,
        work: impl FnOnce(Arc<Runtime>, Auth) -> F,
    ) -> Result<()> {
        let machine = machine_of(request)?;
        let auth = auth::resolve(&parse_input::<Credentials>(request)?, &machine)?;
        let acquired = self
            .acquire(&Identity::GitHub(auth.clone()), false, &machine)
            .await?;
        let outcome = work(acquired.runtime.clone(), auth).await;
        // The process remembers who it was.
        acquired.lease.retire().await;
        outcome
    }
}
