use std::sync::Arc;

use hyper::HeaderMap;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;
use url::Url;

use super::api::{Api, Family, WireApi};
use super::headers::{Added, Headers, custom_auth};
use super::{Model, Refusal, RequestOptions, Secret, base_url, is_subscription};
use crate::auth::fingerprint;
use crate::error::{Code, Error};
use crate::text::present;

/// What OpenClaw passes in place of a key for a server that needs none.
const KEY_PLACEHOLDERS: [&str; 2] = ["custom-local", "ollama-local"];
const MAX_OPENAI_TOOLS: usize = 128;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "mode")]
pub enum Provider {
    #[serde(rename = "github-copilot")]
    Subscription,
    #[serde(rename = "byok")]
    Byok(Arc<Endpoint>),
}

/// The `provider` block of a runtime session.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionProvider {
    #[serde(rename = "type")]
    pub(super) family: Family,
    wire_api: Option<WireApi>,
    base_url: Secret,
    pub(super) api_key: Option<Secret>,
    pub(super) bearer_token: Option<Secret>,
    pub(super) headers: Option<Headers>,
    azure: Option<AzureOptions>,
    model_id: String,
    wire_model: String,
    max_prompt_tokens: Option<u64>,
    max_output_tokens: Option<u64>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct AzureOptions {
    api_version: Option<String>,
}

/// A user's own endpoint, with the real key. JavaScript can hand one back edited, so only `target` is trusted.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Endpoint {
    provider: SessionProvider,
    request: RequestOptions,
    auth_profile_id: String,
    auth_profile_version: String,
}

/// Where requests go and what they carry, after every check.
pub struct Target {
    pub base_url: Url,
    /// The path that the runtime appends for a model call.
    pub operation: String,
    pub headers: HeaderMap,
    pub secrets: Vec<Secret>,
}

pub fn resolve(
    model: &Model,
    key: Option<&SecretString>,
    allow_private_network: bool,
) -> Result<Provider, Error> {
    if model.provider.trim().is_empty() || model.id.trim().is_empty() {
        return Err(Error::new(
            Code::InvalidInput,
            "The model's provider or id is blank. Name both, such as github-copilot and auto.",
        ));
    }
    if is_subscription(&model.provider) {
        return Ok(Provider::Subscription);
    }
    let endpoint = Endpoint::new(model, key, allow_private_network)?;
    Ok(Provider::Byok(Arc::new(endpoint)))
}

impl Endpoint {
    pub fn new(
        model: &Model,
        key: Option<&SecretString>,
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
        let key = present(key.map(ExposeSecret::expose_secret))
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
        let endpoint = Self {
            auth_profile_id: format!("byok:{}", model.provider.trim().to_lowercase()),
            auth_profile_version: fingerprint(&json!([provider, request]).to_string()),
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

impl SessionProvider {
    fn operation(&self) -> String {
        let call = match self.wire_api {
            Some(WireApi::Responses) => "responses",
            _ => "chat/completions",
        };
        let is_dated = self.azure.iter().any(|azure| azure.api_version.is_some());
        match self.family {
            Family::Anthropic => "/v1/messages".to_owned(),
            Family::OpenAi => format!("/{call}"),
            Family::Azure if is_dated => format!("/openai/{call}"),
            Family::Azure => format!("/openai/v1/{call}"),
        }
    }
}
