//! An assistant message with tool calls, until each has its result. The transcript gets them as one group.

use super::message::{Assistant, Message, ToolCall};
use crate::tools::SdkToolResult;

#[derive(Debug)]
pub struct Round {
    assistant: Assistant,
    /// One for each of the assistant's calls.
    calls: Vec<CallState>,
}

#[derive(Debug, Default)]
struct CallState {
    claimed: bool,
    started: bool,
    /// The caller's own result, which counts even if the runtime never hears it.
    output: Option<SdkToolResult>,
    completion: Option<Completion>,
}

#[derive(Debug)]
pub struct Completion {
    pub event_id: String,
    pub text: String,
    pub is_error: bool,
}

impl Round {
    pub fn new(assistant: Assistant) -> Self {
        Self {
            calls: assistant
                .tool_calls
                .iter()
                .map(|_| CallState::default())
                .collect(),
            assistant,
        }
    }

    /// By position, because some models give several calls one id.
    fn position(&self, call_id: &str, is_open: impl Fn(&CallState) -> bool) -> Option<usize> {
        self.assistant
            .tool_calls
            .iter()
            .zip(&self.calls)
            .position(|(call, state)| call.id == call_id && is_open(state))
    }

    /// Each call that the model made can be claimed once, so no repeated request runs a tool again.
    pub fn claim(&mut self, call_id: &str) -> Option<usize> {
        let at = self.position(call_id, |state| {
            !state.claimed && state.completion.is_none()
        })?;
        self.calls[at].claimed = true;
        Some(at)
    }

    /// The call at this position, if an earlier one has its id. The runtime then requests the earlier one again.
    pub fn shadowed_call(&self, at: usize) -> Option<&ToolCall> {
        let (earlier, rest) = self.assistant.tool_calls.split_at(at);
        rest.first()
            .filter(|call| earlier.iter().any(|other| other.id == call.id))
    }

    pub fn start(&mut self, at: usize) {
        self.calls[at].started = true;
    }

    pub fn set_output(&mut self, at: usize, output: SdkToolResult) {
        self.calls[at].output = Some(output);
    }

    pub fn complete(&mut self, call_id: &str, completion: Completion) {
        let is_open = |state: &CallState| {
            state.completion.is_none() && state.claimed == state.output.is_some()
        };
        if let Some(at) = self.position(call_id, is_open) {
            self.calls[at].completion = Some(completion);
        }
    }

    pub fn is_complete(&self) -> bool {
        self.calls.iter().all(|state| state.completion.is_some())
    }

    /// Whether the runtime would call the model as soon as it hears the outputs that it has been given.
    pub fn is_answered(&self) -> bool {
        self.calls
            .iter()
            .all(|state| state.completion.is_some() || state.output.is_some())
    }

    pub fn terminates(&self) -> bool {
        self.calls
            .iter()
            .all(|state| state.output.as_ref().is_some_and(|output| output.terminate))
    }

    /// Every call gets a result, since providers refuse a history with an unanswered one.
    pub fn into_group(self) -> Vec<Message> {
        let Self { assistant, calls } = self;
        let results: Vec<Message> = (assistant.tool_calls.iter().zip(calls).enumerate())
            .map(|(at, (call, state))| {
                let (id, text, is_error) = match (state.completion, state.output) {
                    (Some(completion), _) => (
                        Some(completion.event_id),
                        completion.text,
                        completion.is_error,
                    ),
                    (None, Some(output)) => {
                        (None, output.text_result_for_llm, output.error.is_some())
                    }
                    _ if state.started => (
                        None,
                        "The turn ended while this tool was running. It may have taken effect."
                            .into(),
                        true,
                    ),
                    _ => (
                        None,
                        "The turn ended before this tool was run.".into(),
                        true,
                    ),
                };
                let id = id.unwrap_or_else(|| format!("{}:{at}", assistant.id));
                Message::ToolResult {
                    id,
                    tool_call_id: call.id.clone(),
                    tool_name: call.name.clone(),
                    text,
                    is_error,
                }
            })
            .collect();
        [Message::Assistant(assistant)]
            .into_iter()
            .chain(results)
            .collect()
    }
}
