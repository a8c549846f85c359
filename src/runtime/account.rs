//! What the runtime can tell of a GitHub account, and its stored login.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{
    Runtime,
    event::is_about_auth,
    model_info::{CopilotModelInfo, describe_model, text},
};
use crate::{
    auth::{Auth, Identity},
    error::{Code, Error, Result},
    ledger::{Ledger, credits},
    secret::{Secret, redact},
};

#[skip_serializing_none]
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CopilotAccount {
    login: Option<String>,
    host: Option<String>,
    quotas: Vec<Quota>,
    /// What GitHub has billed this agent since 00:00 UTC, for the calls whose cost it gave.
    credits_today: Option<f64>,
}

#[derive(Default, Serialize, Deserialize, TS)]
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

pub async fn list_models(runtime: &Runtime, identity: &Identity) -> Result<Vec<CopilotModelInfo>> {
    let listed: Value = runtime.call("models.list", &user(identity)).await?;
    let is_usable = |model: &&Value| {
        !matches!(
            model["policy"]["state"].as_str(),
            Some("disabled" | "unconfigured")
        )
    };
    let models = listed["models"].as_array().into_iter().flatten();
    Ok(models
        .filter(is_usable)
        .map(|model| describe_model(model, &listed["auto"]))
        .collect())
}

/// The largest prompt of a subscription model. For `auto`, or one that is not listed, the largest of any.
pub async fn prompt_limit(runtime: &Runtime, identity: &Identity, model_id: &str) -> Option<u64> {
    let list = || list_models(runtime, identity);
    let models = runtime.models.get_or_try_init(list).await.ok()?;
    let limit = |model: &CopilotModelInfo| model.prompt_tokens.or(model.context_window);
    let named = models.iter().find(|model| model.id == model_id);
    named
        .and_then(limit)
        .or(models.iter().filter_map(limit).max())
}

pub async fn describe(runtime: &Runtime, identity: &Identity) -> Result<CopilotAccount> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Quotas {
        quota_snapshots: Map<String, Value>,
    }
    let current = current_auth(runtime).await?;
    let quotas: Quotas = runtime.call("account.getQuota", &user(identity)).await?;
    let quota = |(name, snapshot)| {
        Some(Quota {
            name,
            ..serde_json::from_value(snapshot).ok()?
        })
    };
    Ok(CopilotAccount {
        login: text(&current["login"]).or(text(&current["copilotUser"]["login"])),
        host: text(&current["host"]),
        credits_today: Ledger::of(&identity.agent().home)
            .nano_credits_today()
            .ok()
            .map(credits),
        quotas: quotas
            .quota_snapshots
            .into_iter()
            .filter_map(quota)
            .collect(),
    })
}

pub async fn log_in(runtime: &Runtime, auth: &Auth, token: &Secret) -> Result<()> {
    let token = Secret::from(token.expose().trim());
    let host = format!(
        "https://{}",
        auth.github_domain.as_deref().unwrap_or("github.com")
    );
    let answer =
        runtime.call::<Value, _>("account.login", &json!({ "host": host, "token": token }));
    if answer.await.map_err(|error| login_failure(error, token))?["storedInVault"] == true {
        return Ok(());
    }
    let message = format!(
        "The token was not saved, because this machine has no keychain. Use `openclaw models auth \
         login-github-copilot` instead or, to keep it in a plain file, set \"storeTokenPlaintext\": \
         true in {} and log in again.",
        auth.agent.home.join("settings.json").display()
    );
    Err(Error::new(Code::StorageFailed, message))
}

fn login_failure(error: Error, token: Secret) -> Error {
    let message = redact(&error.message, &[token]);
    if !is_about_auth(&message) {
        return Error { message, ..error };
    }
    let fix = "Give a current one, such as `gh auth token` prints.";
    Error::new(
        Code::AuthRejected,
        format!("GitHub rejected the token: {message}. {fix}"),
    )
}

pub async fn log_out(runtime: &Runtime) -> Result<()> {
    let current = current_auth(runtime).await?;
    // Otherwise it is nobody, or the GitHub CLI's user, who is not ours to log out.
    if current["type"] == "user" {
        runtime
            .call::<Value, _>("account.logout", &json!({ "authInfo": current }))
            .await?;
    }
    Ok(())
}

/// Names the credential in a failure. The runtime does not know where a token came from.
pub fn name_credential(identity: &Identity, error: Error) -> Error {
    // The runtime's calls fail with one generic code, so only the text tells.
    let refused_call = error.code == Code::RuntimeFailed && is_about_auth(&error.message);
    match identity.auth() {
        Some(auth) if error.code == Code::AuthRejected || refused_call => Error {
            status: error.status.or(Some(401)),
            ..auth.rejected(&error.message)
        },
        _ => error,
    }
}

async fn current_auth(runtime: &Runtime) -> Result<Value> {
    let mut current: Value = runtime.call("account.getCurrentAuth", &json!({})).await?;
    Ok(current
        .get_mut("authInfo")
        .map(Value::take)
        .unwrap_or_default())
}

/// In offline mode the runtime ignores the token that it was started with.
fn user(identity: &Identity) -> Value {
    identity
        .token()
        .map_or(json!({}), |token| json!({ "gitHubToken": token.secret }))
}
