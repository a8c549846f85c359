use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::api::{Family, WireApi};
use super::request::Headers;
use crate::secret::Secret;

/// The `provider` block of a Copilot SDK session.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(rename = "SessionProviderConfig", optional_fields)]
#[serde(rename_all = "camelCase")]
pub struct SessionProvider {
    #[serde(rename = "type")]
    pub(super) family: Family,
    pub(super) wire_api: Option<WireApi>,
    pub(super) base_url: Secret,
    pub(super) api_key: Option<Secret>,
    pub(super) bearer_token: Option<Secret>,
    #[ts(type = "Record<string, string>", optional)]
    pub(super) headers: Option<Headers>,
    pub(super) azure: Option<AzureOptions>,
    pub(super) model_id: String,
    pub(super) wire_model: String,
    pub(super) max_prompt_tokens: Option<u64>,
    pub(super) max_output_tokens: Option<u64>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
#[serde(rename_all = "camelCase")]
pub struct AzureOptions {
    pub(super) api_version: Option<String>,
}

impl SessionProvider {
    /// The path that the runtime appends for a model call.
    pub(super) fn operation(&self) -> String {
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
