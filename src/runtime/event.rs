//! What the runtime sends us, cut down to what a turn uses.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

/// Any JSON-RPC message. An event's data stays unparsed until it is known to be wanted.
#[derive(Deserialize)]
pub struct Envelope<'a> {
    pub id: Option<Value>,
    #[serde(borrow)]
    pub method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    pub params: Option<Params<'a>>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
    pub error: Option<Described>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params<'a> {
    #[serde(borrow, default)]
    pub session_id: Cow<'a, str>,
    #[serde(borrow)]
    pub event: Option<RawEvent<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RawEvent<'a> {
    #[serde(borrow)]
    pub id: Cow<'a, str>,
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    data: &'a RawValue,
}

#[derive(Debug)]
pub enum Event {
    Prompted {
        id: String,
        data: Prompted,
    },
    MessageBegan(MessageBegan),
    TextDelta(Delta),
    ReasoningDelta(Delta),
    Answered {
        id: String,
        data: Answer,
    },
    Usage(CallUsage),
    ArgumentsDelta(ArgumentsDelta),
    ModelCallBegan,
    AutoResolved(AutoResolved),
    Retrying,
    CallFailed(CallFailure),
    ToolRequested(ToolRequest),
    ToolCompleted {
        id: String,
        data: ToolCompletion,
    },
    /// The runtime has found the prompt too large, and has begun to compact or to drop messages.
    Overflowed,
    Failed(SessionFailure),
    Idle,
    /// An event that we need did not parse, so the turn cannot be followed.
    Unreadable(String),
    /// Needs an answer from the caller and changes nothing in the turn.
    RuntimeRequest(RuntimeRequest),
}

#[derive(Debug)]
pub enum RuntimeRequest {
    Permission(PermissionRequest),
    Question { rpc_id: Value, question: Question },
    Hook { rpc_id: Value, hook: Hook },
}

impl RawEvent<'_> {
    /// `None` for the many kinds that we skip.
    pub fn parse(&self) -> Option<Event> {
        use serde_json::from_str;
        let (json, id) = (self.data.get(), || self.id.to_string());
        let parsed = match &*self.kind {
            "user.message" => from_str(json).map(|data| Event::Prompted { id: id(), data }),
            "assistant.message_start" => from_str(json).map(Event::MessageBegan),
            "assistant.message_delta" => from_str(json).map(Event::TextDelta),
            "assistant.reasoning_delta" => from_str(json).map(Event::ReasoningDelta),
            "assistant.message" => from_str(json).map(|data| Event::Answered { id: id(), data }),
            "assistant.usage" => from_str(json).map(Event::Usage),
            "assistant.tool_call_delta" => from_str(json).map(Event::ArgumentsDelta),
            "assistant.turn_start" => Ok(Event::ModelCallBegan),
            "session.auto_mode_resolved" => from_str(json).map(Event::AutoResolved),
            "assistant.turn_retry" => Ok(Event::Retrying),
            "model.call_failure" => from_str(json).map(Event::CallFailed),
            "external_tool.requested" => from_str(json).map(Event::ToolRequested),
            "tool.execution_complete" => {
                from_str(json).map(|data| Event::ToolCompleted { id: id(), data })
            }
            "permission.requested" => {
                from_str(json).map(|data| Event::RuntimeRequest(RuntimeRequest::Permission(data)))
            }
            "session.compaction_start" | "session.truncation" => Ok(Event::Overflowed),
            "session.error" => from_str(json).map(Event::Failed),
            "session.idle" => Ok(Event::Idle),
            _ => return None,
        };
        Some(parsed.unwrap_or_else(|error| Event::Unreadable(format!("{}: {error}", self.kind))))
    }
}

/// The runtime gives these failures no code of their own.
pub fn is_about_auth(message: &str) -> bool {
    [
        "401 Unauthorized",
        "Bad credentials",
        "Not authenticated",
        "not created with authentication",
    ]
    .iter()
    .any(|sign| message.contains(sign))
}

#[derive(Debug, Deserialize)]
pub struct Described {
    pub message: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Prompted {
    /// Ours, if we sent the message.
    pub client_turn_id: Option<String>,
    /// The text as the model gets it.
    pub transformed_content: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ArgumentsDelta {
    pub tool_call_id: String,
    pub input_delta: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AutoResolved {
    pub chosen_model: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delta {
    pub delta_content: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Answer {
    pub content: String,
    pub reasoning_text: Option<String>,
    pub model: Option<String>,
    pub tool_requests: Vec<RequestedCall>,
    /// One model call may be split over several events.
    pub chunk_index: u32,
    pub chunk_count: u32,
    /// From the proxy. The runtime joins commentary and an answer that follows it directly.
    #[serde(skip)]
    pub final_answer: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct MessageBegan {
    pub phase: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestedCall {
    pub tool_call_id: String,
    pub name: String,
    #[serde(default)]
    pub arguments: Value,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CallUsage {
    /// Includes the cached tokens, for every provider.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub finish_reason: Option<String>,
    pub content_filter_triggered: bool,
    copilot_usage: Option<Bill>,
    ai_credits_status: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Bill {
    total_nano_aiu: f64,
}

impl CallUsage {
    /// What GitHub billed, in billionths of a credit. `None` if it did not say.
    pub fn nano_credits(&self) -> Option<u64> {
        let bill = self.copilot_usage.as_ref()?;
        (self.ai_credits_status.as_deref() != Some("unavailable"))
            .then_some(bill.total_nano_aiu as u64)
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallFailure {
    pub status_code: Option<u16>,
    pub error_message: Option<String>,
    /// From the proxy, which has seen the endpoint's own reply.
    #[serde(skip)]
    pub upstream_error: Option<crate::error::Error>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolRequest {
    pub request_id: String,
    pub tool_call_id: String,
    pub tool_name: String,
    #[serde(default)]
    pub arguments: Value,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolCompletion {
    pub tool_call_id: String,
    pub success: bool,
    pub result: Option<Content>,
    pub error: Option<Described>,
}

#[derive(Debug, Deserialize)]
pub struct Content {
    pub content: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionFailure {
    pub error_type: String,
    pub message: String,
    pub status_code: Option<u16>,
    pub provider_error_code: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PermissionRequest {
    pub request_id: String,
    pub permission_request: Value,
    #[serde(default)]
    pub resolved_by_hook: bool,
}

#[derive(Clone, Debug, Deserialize, serde::Serialize, ts_rs::TS)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub question: String,
    #[serde(default)]
    pub choices: Vec<String>,
    #[serde(default = "yes")]
    pub allow_freeform: bool,
}

fn yes() -> bool {
    true
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hook {
    pub hook_type: String,
    #[serde(default)]
    pub input: Value,
}
