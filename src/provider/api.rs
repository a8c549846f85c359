use serde::{Deserialize, Serialize};

use super::Refusal;
use crate::error::Code;
use crate::text::present;

/// OpenClaw's name for a wire format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Anthropic,
    Azure,
    Ollama,
    Completions,
    Responses,
}

const NAMES: [(&str, Api); 5] = [
    ("anthropic-messages", Api::Anthropic),
    ("azure-openai-responses", Api::Azure),
    ("ollama", Api::Ollama),
    ("openai-completions", Api::Completions),
    ("openai-responses", Api::Responses),
];

/// The runtime's name for a family of providers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    OpenAi,
    Azure,
    Anthropic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WireApi {
    Completions,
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
