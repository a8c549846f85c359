//! What a request to a user's endpoint carries beside the conversation, and how the conversation is spelled.

use serde::Deserialize;
use serde_json::{Map, Value};
use ts_rs::TS;

use crate::error::{Code, Error, Result};

/// The names of the output limit, outside Ollama.
pub const OUTPUT_LIMITS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
const RUNTIME_FIELDS: [&str; 3] = ["messages", "input", "stream"];
/// As JSON pointers: the object, and the field in it.
const ANSWER_SHAPING: [(&str, &str); 7] = [
    ("", "stop"),
    ("", "stop_sequences"),
    ("", "response_format"),
    ("", "format"),
    ("/text", "format"),
    ("/options", "stop"),
    ("/options", "num_predict"),
];

/// The settings of each request to a user's endpoint. The subscription takes none.
#[derive(Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct RequestSettings {
    /// Top-level fields, in the API's own spelling, such as `temperature` or Ollama's `options`.
    #[ts(type = "Readonly<Record<string, unknown>>", optional)]
    pub body: Option<Map<String, Value>>,
    /// `body` has every setting. Otherwise the output limit, the effort and the request for usage are added.
    pub complete: Option<bool>,
    /// On Responses, this moves the system message from `instructions` to the input.
    pub system_role: Option<SystemRole>,
    /// Anthropic's cache marks, also over completions. Default: on `anthropic-messages` alone, unless `complete`.
    pub cache_marks: Option<CacheMarks>,
    /// Each tool's `strict`. Default: not sent.
    pub strict_tools: Option<bool>,
    /// `false` sends no tools.
    pub supports_tools: Option<bool>,
    /// Completions: how reasoning in plain text goes back. Signed reasoning always does. Default `"field"`.
    pub reasoning_replay: Option<ReasoningReplay>,
    /// Completions: each reply has a `reasoning_content`, if only an empty one.
    pub requires_reasoning_content: Option<bool>,
    /// Completions: content of text alone is sent as a string.
    pub requires_string_content: Option<bool>,
    /// Completions: a message has only its role and content.
    pub strict_message_keys: Option<bool>,
    /// Completions: a tool result names its tool.
    pub requires_tool_result_name: Option<bool>,
    /// Completions: no user message directly follows a tool result.
    pub requires_assistant_after_tool_result: Option<bool>,
    /// An output limit on the turn is no limit on a summary.
    #[serde(skip)]
    pub is_for_summary: bool,
}

#[derive(Clone, Copy, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum SystemRole {
    System,
    Developer,
}

impl SystemRole {
    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::Developer => "developer",
        }
    }
}

#[derive(Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct CacheMarks {
    /// Such as `"1h"`. Default: the provider's.
    pub ttl: Option<String>,
    /// Default `true`.
    pub on_tools: Option<bool>,
    /// On the system message and the newest message. Default `true`.
    pub on_messages: Option<bool>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ReasoningReplay {
    /// In the field in which it came.
    #[default]
    Field,
    /// As the first part of the message's content.
    Text,
    None,
}

impl RequestSettings {
    pub fn check(&self) -> Result<()> {
        match RUNTIME_FIELDS.iter().find(|name| self.has(name)) {
            None => Ok(()),
            Some(name) => Err(Error::new(
                Code::InvalidInput,
                format!(
                    "`requestSettings.body` has `{name}`, which the runtime writes. Remove it."
                ),
            )),
        }
    }

    pub fn is_complete(&self) -> bool {
        self.complete == Some(true)
    }

    pub fn has(&self, field: &str) -> bool {
        self.body.iter().any(|body| body.contains_key(field))
    }

    pub fn limits_output(&self) -> bool {
        let options = self.body.as_ref().and_then(|body| body.get("options"));
        OUTPUT_LIMITS.iter().any(|name| self.has(name))
            || options.is_some_and(|options| options["num_predict"].is_u64())
    }

    /// Without what would cut or reshape a summary. All else stays, such as a flag against retention.
    pub fn for_summary(&self) -> Self {
        let mut body = Value::Object(self.body.clone().unwrap_or_default());
        for (parent, name) in ANSWER_SHAPING {
            if let Some(Value::Object(fields)) = body.pointer_mut(parent) {
                fields.shift_remove(name);
            }
        }
        Self {
            body: body.as_object().cloned(),
            is_for_summary: true,
            ..self.clone()
        }
    }
}
