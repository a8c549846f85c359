//! The conversation's messages, as callers see them. Records and journals store this shape.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::{
    ledger::credits,
    runtime::{event::CallUsage, session::UserInput},
    tokens::{IMAGE_TOKENS, estimate},
    tools::Image,
};

/// For the role and the delimiters around a message or a call.
const FRAMING_TOKENS: u64 = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(
    tag = "role",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Message {
    User(User),
    Assistant(Assistant),
    ToolResult(ToolResult),
    #[ts(skip)]
    Summary {
        id: String,
        text: String,
    },
}

impl Message {
    pub fn id(&self) -> &str {
        match self {
            Self::User(User { id, .. })
            | Self::Assistant(Assistant { id, .. })
            | Self::ToolResult(ToolResult { id, .. })
            | Self::Summary { id, .. } => id,
        }
    }

    pub fn images_mut(&mut self) -> Option<&mut Vec<Image>> {
        match self {
            Self::User(User { images, .. }) | Self::ToolResult(ToolResult { images, .. }) => {
                Some(images)
            }
            _ => None,
        }
    }

    /// An estimate of what it adds to a prompt.
    pub fn tokens(&self) -> u64 {
        let of_images = |images: &[Image]| images.len() as u64 * IMAGE_TOKENS;
        let of_call = |call: &ToolCall| {
            FRAMING_TOKENS + estimate(&call.name) + estimate(&call.arguments.to_string())
        };
        FRAMING_TOKENS
            + match self {
                Self::User(user) => estimate(user.for_model()) + of_images(&user.images),
                Self::Assistant(answer) => {
                    estimate(&answer.text) + answer.tool_calls.iter().map(of_call).sum::<u64>()
                }
                Self::ToolResult(result) => estimate(&result.text) + of_images(&result.images),
                Self::Summary { text, .. } => estimate(text),
            }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "UserFields", optional_fields)]
pub struct User {
    pub id: String,
    pub text: String,
    /// What the model is shown, if that is more than `text`: who wrote it and when, for example.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_text: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub images: Vec<Image>,
}

impl User {
    pub fn for_model(&self) -> &str {
        self.model_text.as_ref().unwrap_or(&self.text)
    }
}

impl From<UserInput> for User {
    fn from(input: UserInput) -> Self {
        let (text, model_text) = match input.stored_text {
            Some(text) => (text, Some(input.prompt)),
            None => (input.prompt, None),
        };
        Self {
            id: input.prompt_id,
            text,
            model_text,
            images: input.images,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ToolResultFields")]
pub struct ToolResult {
    pub id: String,
    pub tool_call_id: String,
    pub tool_name: String,
    pub text: String,
    pub is_error: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub images: Vec<Image>,
}

impl ToolResult {
    /// For a call that may have started and has no result.
    pub fn interrupted(answer_id: &str, position: usize, call: &ToolCall) -> Self {
        Self {
            id: format!("{answer_id}:{position}"),
            tool_call_id: call.id.clone(),
            tool_name: call.name.clone(),
            text: "The turn ended while this tool was running. It may have taken effect.".into(),
            is_error: true,
            images: vec![],
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "AssistantFields", optional_fields)]
pub struct Assistant {
    pub id: String,
    pub text: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub reasoning: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub tool_calls: Vec<ToolCall>,
    /// The model that answered, which `auto` picks for itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// A remark on the work, which the model set apart from the answer that follows it. It has no `text` events.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(type = "true", optional)]
    pub is_commentary: bool,
    /// `aborted` and `error` mark text that was cut short.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_reason: Option<StopReason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum StopReason {
    Stop,
    Length,
    ToolUse,
    Aborted,
    Error,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    #[serde(default)]
    #[ts(type = "unknown")]
    pub arguments: Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
/// Tokens. `input` leaves out what `cacheRead` and `cacheWrite` count.
pub struct Usage {
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write: u64,
    pub total: u64,
    /// What GitHub billed, in AI credits of $0.01. Absent unless it said so for every call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub credits: Option<f64>,
}

impl Usage {
    pub fn of_call(call: &CallUsage) -> Self {
        let cached = call
            .cache_read_tokens
            .saturating_add(call.cache_write_tokens);
        Self {
            input: call.input_tokens.saturating_sub(cached),
            output: call.output_tokens,
            cache_read: call.cache_read_tokens,
            cache_write: call.cache_write_tokens,
            total: call
                .input_tokens
                .max(cached)
                .saturating_add(call.output_tokens),
            credits: call.nano_credits().map(credits),
        }
    }

    /// Whether the provider counted the prompt. Some report nothing.
    pub fn is_counted(self) -> bool {
        self.total > self.output
    }

    pub fn plus(self, other: Self) -> Self {
        if self == Self::default() || other == Self::default() {
            return if self == Self::default() { other } else { self };
        }
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            cache_write: self.cache_write.saturating_add(other.cache_write),
            total: self.total.saturating_add(other.total),
            credits: self
                .credits
                .zip(other.credits)
                .map(|(one, other)| one + other),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
#[ts(optional_fields)]
#[serde(rename_all = "camelCase")]
pub struct Compaction {
    /// False if it failed or there was nothing to compact.
    pub compacted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// Why not, when `compacted` is false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_before: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_after: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages_removed: Option<u64>,
    /// Of the summary's model calls. A turn that waited for the summary includes it in its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

impl Compaction {
    pub fn skipped(reason: impl Into<String>) -> Self {
        Self {
            reason: Some(reason.into()),
            ..Self::default()
        }
    }
}
