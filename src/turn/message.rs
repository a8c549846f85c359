//! The conversation's messages, as callers see them. Records and journals store this shape.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::runtime::event::{CallUsage, CompactionReport};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(
    tag = "role",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Message {
    User {
        id: String,
        text: String,
    },
    Assistant(Assistant),
    ToolResult {
        id: String,
        tool_call_id: String,
        tool_name: String,
        text: String,
        is_error: bool,
    },
    #[ts(skip)]
    Summary {
        id: String,
        text: String,
    },
}

impl Message {
    pub fn id(&self) -> &str {
        match self {
            Self::User { id, .. } | Self::ToolResult { id, .. } | Self::Summary { id, .. } => id,
            Self::Assistant(assistant) => &assistant.id,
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
    total: u64,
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
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            cache_write: self.cache_write.saturating_add(other.cache_write),
            total: self.total.saturating_add(other.total),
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
}

impl Compaction {
    pub fn skipped(reason: impl Into<String>) -> Self {
        Self {
            reason: Some(reason.into()),
            ..Self::default()
        }
    }
}

impl From<CompactionReport> for Compaction {
    fn from(report: CompactionReport) -> Self {
        Self {
            compacted: report.success,
            summary: report.summary_content.filter(|_| report.success),
            reason: report.error,
            tokens_before: report.pre_compaction_tokens,
            tokens_after: report.post_compaction_tokens,
            messages_removed: report.messages_removed,
        }
    }
}

/// The runtime's latest summary of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub text: String,
    /// The id of the last message that it may cover.
    pub through: String,
}
