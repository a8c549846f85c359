use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Refusal;
use crate::error::Code;
use crate::text::present;

const ANTHROPIC: &str = "anthropic-messages";
const AZURE: &str = "azure-openai-responses";
const OLLAMA: &str = "ollama";
const COMPLETIONS: &str = "openai-completions";
const RESPONSES: &str = "openai-responses";

/// OpenClaw's name for a wire format.
#[derive(Clone, Copy, PartialEq, Eq, TS)]
#[ts(rename = "ByokApi")]
pub enum Api {
    #[ts(rename = ANTHROPIC)]
    Anthropic,
    #[ts(rename = AZURE)]
    Azure,
    #[ts(rename = OLLAMA)]
    Ollama,
    #[ts(rename = COMPLETIONS)]
    Completions,
    #[ts(rename = RESPONSES)]
    Responses,
}

const NAMES: [(&str, Api); 5] = [
    (ANTHROPIC, Api::Anthropic),
    (AZURE, Api::Azure),
    (OLLAMA, Api::Ollama),
    (COMPLETIONS, Api::Completions),
    (RESPONSES, Api::Responses),
];

/// The runtime's name for a family of providers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    OpenAi,
    Azure,
    Anthropic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum WireApi {
    Completions,
    Responses,
}

/// The format of the bodies that an endpoint takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Anthropic,
    Completions,
    /// The runtime speaks completions, and the proxy translates.
    Ollama,
    Responses,
}

impl Api {
    pub fn parse(name: Option<&String>) -> Result<Self, Refusal> {
        let Some(name) = present(name) else {
            return Ok(Self::Responses);
        };
        let known = NAMES.iter().find(|row| row.0.eq_ignore_ascii_case(name));
        known.map(|row| row.1).ok_or_else(|| {
            Refusal::new(
                Code::ModelUnsupported,
                "api",
                format!("The Copilot runtime does not speak the api {name:?}."),
                format!(
                    "Use one of {}, or run this model on another runtime.",
                    NAMES.map(|row| row.0).join(", ")
                ),
            )
        })
    }

    pub fn wire(self) -> (Family, Option<WireApi>) {
        match self {
            Self::Anthropic => (Family::Anthropic, None),
            Self::Azure => (Family::Azure, Some(WireApi::Responses)),
            Self::Ollama | Self::Completions => (Family::OpenAi, Some(WireApi::Completions)),
            Self::Responses => (Family::OpenAi, Some(WireApi::Responses)),
        }
    }
}
