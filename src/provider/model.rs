use serde::Deserialize;
use ts_rs::TS;

use super::request::{Headers, RequestOptions};
use crate::secret::Secret;

pub const SUBSCRIPTION_PROVIDER: &str = "github-copilot";

pub fn is_subscription(provider: &str) -> bool {
    provider.trim().eq_ignore_ascii_case(SUBSCRIPTION_PROVIDER)
}

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[ts(rename = "CopilotModel", optional_fields)]
#[serde(rename_all = "camelCase")]
pub struct Model {
    /// `github-copilot` for the subscription; any other id is BYOK and needs `baseUrl`.
    pub provider: String,
    pub id: String,
    /// Default `openai-responses`.
    #[ts(type = "ByokApi | (string & {})", optional)]
    pub api: Option<String>,
    // Secret until it is checked, since people put credentials in URLs.
    pub base_url: Option<Secret>,
    #[ts(type = "Readonly<Record<string, string>>", optional)]
    pub headers: Option<Headers>,
    /// Send the key as a bearer token, whatever the API's own habit.
    pub auth_header: Option<bool>,
    pub azure_api_version: Option<String>,
    pub context_window: Option<u64>,
    /// A prompt budget below `contextWindow`.
    pub context_tokens: Option<u64>,
    pub max_tokens: Option<u64>,
    /// `false` keeps every reasoning setting out of the request.
    pub reasoning: Option<bool>,
    /// Whether the model takes images. Default `true`.
    pub vision: Option<bool>,
    pub request: Option<RequestOptions>,
}

impl Model {
    /// From `auto` or `github-copilot/auto`.
    pub fn subscription(name: &str) -> Self {
        let id = match name.split_once('/') {
            Some((provider, id)) if is_subscription(provider) => id,
            _ => name,
        };
        Self {
            provider: SUBSCRIPTION_PROVIDER.to_owned(),
            id: id.trim().to_owned(),
            ..Self::default()
        }
    }

    pub fn has_vision(&self) -> bool {
        self.vision != Some(false)
    }

    /// The prompt budget, if the model states one.
    pub fn prompt_tokens(&self) -> Option<u64> {
        let limits = [self.context_tokens, self.context_window];
        limits.into_iter().flatten().filter(|&n| n > 0).min()
    }
}
