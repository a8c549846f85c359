//! Which providers the harness claims.

use serde::Deserialize;
use ts_rs::TS;

use super::api::Api;
use super::{Refusal, base_url, is_subscription};
use crate::error::{Code, Error};
use crate::secret::Secret;

const ALWAYS_NATIVE: [&str; 4] = ["anthropic", "google", "ollama", "openai"];
/// The other ids of OpenClaw's bundled plugins, for when the host does not say who owns one.
const BUNDLED: [&str; 21] = [
    "apple-fm",
    "claude-cli",
    "clawrouter",
    "copilot-proxy",
    "fal",
    "google-gemini-cli",
    "google-vertex",
    "huggingface",
    "litellm",
    "lmstudio",
    "microsoft-foundry",
    "minimax",
    "minimax-portal",
    "nvidia",
    "ollama-cloud",
    "opencode-go",
    "openrouter",
    "sglang",
    "together",
    "vllm",
    "xai",
];

#[derive(Debug, Deserialize, TS)]
#[ts(optional_fields)]
pub struct RouteQuery {
    provider: String,
    /// The plugins that own this provider id, if known.
    #[ts(type = "readonly string[]", optional)]
    owners: Option<Vec<String>>,
    /// The provider's endpoint, if known.
    endpoint: Option<KnownEndpoint>,
}

#[derive(Debug, Deserialize, TS)]
#[ts(optional_fields)]
#[serde(rename_all = "camelCase")]
struct KnownEndpoint {
    api: Option<String>,
    base_url: Option<Secret>,
}

/// Why the harness cannot serve a provider. Address policy is left to the turn, whose error reaches the user.
pub fn find_route_refusal(query: &RouteQuery) -> Option<String> {
    let refusal = check_route(query).err()?;
    Some(Error::from(refusal).message)
}

fn check_route(query: &RouteQuery) -> Result<(), Refusal> {
    if is_subscription(&query.provider) {
        return Ok(());
    }
    check_ownership(&query.provider, query.owners.as_deref())?;
    if let Some(endpoint) = &query.endpoint {
        Api::parse(endpoint.api.as_ref())?;
        Secret::present(endpoint.base_url.as_ref()).ok_or_else(base_url::missing)?;
    }
    Ok(())
}

/// A BYOK provider's id must be no other plugin's.
pub fn check_ownership(provider: &str, owners: Option<&[String]>) -> Result<(), Refusal> {
    let id = provider.trim().to_lowercase();
    let is_owned = ALWAYS_NATIVE.contains(&id.as_str())
        || owners.map_or(BUNDLED.contains(&id.as_str()), |owners| !owners.is_empty());
    if !is_owned {
        return Ok(());
    }
    Err(Refusal::new(
        Code::ModelUnsupported,
        "",
        format!("The provider id \"{id}\" belongs to another plugin and stays with its runtime."),
        format!(
            "To run its endpoint on Copilot, add it to models.providers under a distinct custom id, such as \
             \"my-{id}\"."
        ),
    ))
}
