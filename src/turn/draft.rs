//! An assistant message while its model call is running.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{
    message::{Assistant, StopReason, ToolCall, Usage},
    sent_form::SentCall,
};
use crate::{
    runtime::event::{Answer, ArgumentsDelta, RequestedCall},
    tools::ToolSet,
};

#[derive(Debug, Default)]
pub struct Draft {
    answer: Assistant,
    calls: Vec<RequestedCall>,
    /// By the provider's call id.
    written_arguments: HashMap<String, String>,
    /// Text in the commentary phase. It is held until it is known whether an answer follows.
    held: Option<String>,
    /// Commentary that has become a message of its own.
    set_apart: String,
}

impl Draft {
    /// Returns the commentary that this phase ends, if any.
    pub fn begin_phase(&mut self, phase: Option<&str>) -> Option<String> {
        if phase == Some("commentary") {
            self.held.get_or_insert_default();
            return None;
        }
        let commentary = self.held.take().filter(|text| !text.is_empty())?;
        self.set_apart += &commentary;
        Some(commentary)
    }

    /// Returns the held commentary, if the runtime has joined it to `answer`.
    pub fn split_before(&mut self, answer: &str) -> Option<String> {
        let held = self.held.as_mut()?;
        held.truncate(held.strip_suffix(answer)?.len());
        self.begin_phase(None)
    }

    /// Returns whether it holds `delta` back.
    pub fn holds(&mut self, delta: &str) -> bool {
        self.held.as_mut().map(|held| *held += delta).is_some()
    }

    pub fn has_set_commentary_apart(&self) -> bool {
        !self.set_apart.is_empty()
    }

    pub fn reached_output_limit(&self) -> bool {
        self.answer.stop_reason == Some(StopReason::Length)
    }

    pub fn add_arguments(&mut self, delta: ArgumentsDelta) {
        *self
            .written_arguments
            .entry(delta.tool_call_id)
            .or_default() += &delta.input_delta;
    }

    pub fn set_usage(&mut self, usage: Usage, finish_reason: Option<&str>) {
        self.answer.usage = Some(usage);
        self.answer.stop_reason = (finish_reason == Some("length")).then_some(StopReason::Length);
    }

    /// Returns whether the message is now whole.
    pub fn add(&mut self, chunk: Answer) -> bool {
        self.answer.text += &chunk.content;
        self.answer.reasoning += chunk.reasoning_text.as_deref().unwrap_or_default();
        self.answer.model = chunk.model;
        self.calls.extend(chunk.tool_requests);
        chunk.chunk_index.saturating_add(1) >= chunk.chunk_count
    }

    /// Gives each call the caller's name for its tool, and an id that is not yet in `used_ids`.
    pub fn finish(
        mut self,
        id: String,
        tools: &ToolSet,
        used_ids: &mut HashSet<String>,
    ) -> (Assistant, Vec<SentCall>) {
        if let Some(rest) = self.answer.text.strip_prefix(&self.set_apart) {
            self.answer.text = rest.into();
        }
        if self.reached_output_limit() {
            // Their arguments may be cut, so none runs.
            self.calls.clear();
        }
        let mut sent = vec![];
        for RequestedCall {
            tool_call_id,
            name,
            arguments,
        } in self.calls
        {
            let arguments = arguments_or_empty(arguments);
            let compact = arguments.to_string();
            let is_other_spelling =
                |text: &String| serde_json::from_str::<Value>(text).is_ok() && *text != compact;
            let written = self
                .written_arguments
                .remove(&tool_call_id)
                .filter(is_other_spelling);
            self.answer.tool_calls.push(ToolCall {
                id: unused_id(&tool_call_id, used_ids),
                name: tools.find(&name).map_or(name, |tool| tool.name.clone()),
                arguments,
            });
            sent.push(SentCall {
                id: tool_call_id,
                arguments: written,
            });
        }
        (Assistant { id, ..self.answer }, sent)
    }
}

/// `wanted`, or that with a number if it is in `used`. The result is added there.
pub fn unused_id(wanted: &str, used: &mut HashSet<String>) -> String {
    let mut id = wanted.to_owned();
    let mut number = used.len();
    while !used.insert(id.clone()) {
        number += 1;
        id = format!("{wanted}_{number}");
    }
    id
}

pub fn arguments_or_empty(arguments: Value) -> Value {
    if arguments.is_null() {
        Value::Object(Default::default())
    } else {
        arguments
    }
}
