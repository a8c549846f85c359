//! An assistant message with tool calls, until each has its result.

use super::message::{Assistant, ToolCall, ToolResult};
use crate::{runtime::event::ToolCompletion, tools::SdkToolResult};

#[derive(Debug)]
pub struct Round {
    answer_id: String,
    calls: Vec<CallState>,
}

#[derive(Debug)]
struct CallState {
    /// With an id that no other call of the turn has.
    call: ToolCall,
    /// The id that the model gave it, and the runtime uses.
    runtime_id: String,
    claimed: bool,
    started: bool,
    /// The caller's own result, which counts even if the runtime never hears it.
    output: Option<SdkToolResult>,
    result: Option<ToolResult>,
}

impl Round {
    pub fn new(answer: &Assistant, runtime_ids: Vec<String>) -> Self {
        let open = |(call, runtime_id)| CallState {
            call,
            runtime_id,
            claimed: false,
            started: false,
            output: None,
            result: None,
        };
        Self {
            answer_id: answer.id.clone(),
            calls: answer
                .tool_calls
                .iter()
                .cloned()
                .zip(runtime_ids)
                .map(open)
                .collect(),
        }
    }

    /// By position, because some models give several calls one id.
    fn position(&self, runtime_id: &str, is_open: impl Fn(&CallState) -> bool) -> Option<usize> {
        self.calls.iter().position(|state| {
            state.runtime_id == runtime_id && state.result.is_none() && is_open(state)
        })
    }

    /// Each call that the model made can be claimed once, so no repeated request runs a tool again.
    pub fn claim(&mut self, runtime_id: &str) -> Option<usize> {
        let at = self.position(runtime_id, |state| !state.claimed)?;
        self.calls[at].claimed = true;
        Some(at)
    }

    pub fn call(&self, at: usize) -> &ToolCall {
        &self.calls[at].call
    }

    /// The runtime then takes every such call for the first, in its requests to us and to the model.
    pub fn has_shared_ids(&self) -> bool {
        let mut calls = self.calls.iter().enumerate();
        calls.any(|(at, state)| {
            self.calls[..at]
                .iter()
                .any(|earlier| earlier.runtime_id == state.runtime_id)
        })
    }

    pub fn start(&mut self, at: usize) {
        self.calls[at].started = true;
    }

    pub fn set_output(&mut self, at: usize, output: SdkToolResult) {
        self.calls[at].output = Some(output);
    }

    /// The result as the runtime has it, which a hook may have changed.
    pub fn complete(&mut self, event_id: String, completion: ToolCompletion) -> Option<ToolResult> {
        let at = self.position(&completion.tool_call_id, |state| {
            state.claimed == state.output.is_some()
        })?;
        let mut result = ToolResult {
            id: event_id,
            ..self.own_result(at)
        };
        // The runtime may give one call's result for another with the same id.
        if self.calls[at].output.is_none() || !self.has_shared_ids() {
            let text = completion.result.map(|result| result.content);
            result.text = text
                .or(completion.error.map(|error| error.message))
                .unwrap_or_default();
            result.is_error = !completion.success;
        }
        Some(self.calls[at].result.insert(result).clone())
    }

    /// Gives each open call a result, since providers refuse a history with an unanswered one. Returns those.
    pub fn complete_rest(&mut self) -> Vec<ToolResult> {
        let open: Vec<usize> = (0..self.calls.len())
            .filter(|&at| self.calls[at].result.is_none())
            .collect();
        let complete = |at| {
            let result = self.own_result(at);
            self.calls[at].result.insert(result).clone()
        };
        open.into_iter().map(complete).collect()
    }

    fn own_result(&self, at: usize) -> ToolResult {
        let state = &self.calls[at];
        let mut result = ToolResult::interrupted(&self.answer_id, at, &state.call);
        if let Some(output) = &state.output {
            result.text.clone_from(&output.text_result_for_llm);
            result.is_error = output.error.is_some();
            result.images = output.clone().into_images();
        } else if !state.started {
            result.text = "The turn ended before this tool was run.".into();
        }
        result
    }

    pub fn is_complete(&self) -> bool {
        self.calls.iter().all(|state| state.result.is_some())
    }

    /// Whether the runtime would call the model as soon as it hears the outputs that it has been given.
    pub fn is_answered(&self) -> bool {
        self.calls
            .iter()
            .all(|state| state.result.is_some() || state.output.is_some())
    }

    pub fn terminates(&self) -> bool {
        self.calls
            .iter()
            .all(|state| state.output.as_ref().is_some_and(|output| output.terminate))
    }

    /// In the order of the calls.
    pub fn into_results(self) -> impl Iterator<Item = ToolResult> {
        self.calls.into_iter().filter_map(|state| state.result)
    }
}
