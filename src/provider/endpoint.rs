use std::sync::Arc;

use hyper::HeaderMap;
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;
use url::Url;

use super::api::{Api, Dialect, Family, WireApi};
use super::headers::{Added, custom_auth};
use super::session_provider::{AzureOptions, SessionProvider};
use super::{Model, Refusal, RequestOptions, base_url, is_subscription};
use crate::auth::fingerprint;
use crate::error::{Code, Error};
use crate::secret::Secret;
use crate::text::present;

/// What OpenClaw passes in place of a key for a server that needs none.
const KEY_PLACEHOLDERS: [&str; 2] = ["custom-local", "ollama-local"];
const MAX_OPENAI_TOOLS: usize = 128;

#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "mode")]
pub enum CopilotProvider {
    #[serde(rename = "github-copilot")]
    Subscription,
    #[serde(rename = "byok")]
    Byok(Arc<Endpoint>),
}

/// A user's own endpoint.
// JavaScript can hand one back edited, so only `target` is trusted.
#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Endpoint {
    /// The real endpoint, with the real key. Give a session the proxy's config instead.
    provider: SessionProvider,
    /// How to reach the endpoint.
    request: RequestOptions,
    /// The proxy speaks Ollama's own API to it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(type = "true", optional)]
    is_ollama: bool,
    auth_profile_id: String,
    /// Changes with the key, headers, model or endpoint, and reveals none of them.
    auth_profile_version: String,
}

/// Where requests go and what they carry, after every check.
pub struct Target {
    pub base_url: Url,
    /// The path that the runtime appends for a model call.
    pub operation: String,
    pub dialect: Dialect,
    pub headers: HeaderMap,
    pub secrets: Vec<Secret>,
}

pub fn resolve(
    model: &Model,
    key: Option<&Secret>,
    allow_private_network: bool,
) -> Result<CopilotProvider, Error> {
    if model.provider.trim().is_empty() || model.id.trim().is_empty() {
        return Err(Error::new(
            Code::InvalidInput,
            "`model` is missing, or its provider or id is blank. Name one, such as \"auto\".",
        ));
    }
    if is_subscription(&model.provider) {
        return Ok(CopilotProvider::Subscription);
    }
    let endpoint = Endpoint::new(model, key, allow_private_network)?;
    Ok(CopilotProvider::Byok(Arc::new(endpoint)))
}

impl Endpoint {
    pub fn new(
        model: &Model,
        key: Option<&Secret>,
        allow_private_network: bool,
    ) -> Result<Self, Refusal> {
        let mut request = model.request.clone().unwrap_or_default();
        if allow_private_network {
            request.allow_private_network = Some(true);
        }
        let api = Api::parse(model.api.as_ref())?;
        let typed = Secret::present(model.base_url.as_ref()).ok_or_else(base_url::missing)?;
        let mut url = base_url::check(typed, request.allows_private_network())?;
        let api_version = match api {
            Api::Azure => {
                base_url::take_azure_version(&mut url, present(model.azure_api_version.as_ref()))
            }
            _ => None,
        };
        let key = Secret::present(key)
            .filter(|key| !KEY_PLACEHOLDERS.contains(key) && custom_auth(&request).is_none())
            .map(Secret::from);
        let (api_key, bearer_token) = match model.auth_header {
            Some(true) => (None, key),
            _ => (key, None),
        };
        let mut headers = model.headers.clone().unwrap_or_default();
        headers.retain(|_, value| value.is_some());
        let (family, wire_api) = api.wire();
        let provider = SessionProvider {
            family,
            wire_api,
            base_url: base_url::normalize(&url, api).as_str().into(),
            api_key,
            bearer_token,
            headers: (!headers.is_empty()).then_some(headers),
            azure: api_version
                .is_some()
                .then_some(AzureOptions { api_version }),
            model_id: model.id.clone(),
            wire_model: model.id.clone(),
            max_prompt_tokens: model.prompt_tokens(),
            max_output_tokens: model.max_tokens.filter(|&tokens| tokens > 0),
        };
        let is_ollama = api == Api::Ollama;
        // Records store the version, so it has a third part only where that tells two endpoints apart.
        let versioned = match is_ollama {
            true => json!([provider, request, "ollama"]),
            false => json!([provider, request]),
        };
        let endpoint = Self {
            is_ollama,
            auth_profile_id: format!("byok:{}", model.provider.trim().to_lowercase()),
            auth_profile_version: fingerprint(&versioned.to_string()),
            provider,
            request,
        };
        endpoint.target()?;
        Ok(endpoint)
    }

    /// Changes with the key, headers, model, endpoint or `request` block.
    pub fn version(&self) -> &str {
        &self.auth_profile_version
    }

    pub fn max_tools(&self) -> usize {
        match self.provider.family {
            Family::OpenAi | Family::Azure => MAX_OPENAI_TOOLS,
            Family::Anthropic => usize::MAX,
        }
    }

    pub fn request(&self) -> &RequestOptions {
        &self.request
    }

    pub fn target(&self) -> Result<Target, Refusal> {
        let typed = self.provider.base_url.expose();
        let base_url = base_url::check(typed, self.request.allows_private_network())?;
        self.request.check()?;
        let Added { headers, secrets } = Added::new(&self.provider, &self.request)?;
        Ok(Target {
            base_url,
            operation: self.provider.operation(),
            dialect: match (self.provider.family, self.provider.wire_api) {
                _ if self.is_ollama => Dialect::Ollama,
                (Family::Anthropic, _) => Dialect::Anthropic,
                (_, Some(WireApi::Responses)) => Dialect::Responses,
                _ => Dialect::Completions,
            },
            headers,
            secrets,
        })
    }

    /// The same wire format and limits, at the proxy's address and with its token as the only credential.
    pub fn behind_proxy(&self, base_url: &str, token: Secret) -> SessionProvider {
        SessionProvider {
            base_url: base_url.into(),
            api_key: None,
            bearer_token: Some(token),
            headers: None,
            ..self.provider.clone()
        }
    }
}
