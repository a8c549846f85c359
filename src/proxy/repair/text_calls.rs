//! Turns a completions stream whose whole text is tool calls into one that makes those calls.

use std::{mem, sync::LazyLock};

use regex::bytes::Regex;
use serde_json::{Value, json};

use super::{
    calls::new_call_id,
    text_syntax::{TextCall, may_be_call, parse_calls},
};
use crate::tools::OfferedNames;

const MAX_HELD_BYTES: usize = 256_000;
const THOUGHT_START: &str = "<think>";
const THOUGHT_END: &str = "</think>";

static HAS_TEXT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)"content":\s*"[^"]"#).expect("the pattern is valid"));

pub struct TextCalls<'a> {
    offered: &'a OfferedNames,
    /// The reply's text so far, without a thought before it. `None` once it cannot be a call, after which no event needs reading.
    held: Option<String>,
    is_in_thought: bool,
}

impl<'a> TextCalls<'a> {
    pub fn new(offered: &'a OfferedNames) -> Self {
        let held = (!offered.is_empty()).then(String::new);
        Self {
            offered,
            held,
            is_in_thought: false,
        }
    }

    pub fn holds_text(&self) -> bool {
        self.held.as_ref().is_some_and(|held| !held.is_empty())
    }

    pub fn must_read(&self, events: &[u8]) -> bool {
        self.holds_text() || (self.held.is_some() && HAS_TEXT.is_match(events))
    }

    /// Returns whether it changed the event. Held text is lost if the stream gives no finish reason, which the
    /// runtime takes for a failure anyway.
    pub fn promote(&mut self, event: &mut Value) -> bool {
        let (Some(held), Some(choice @ Value::Object(_))) =
            (&mut self.held, event.pointer_mut("/choices/0"))
        else {
            return false;
        };
        if !choice["delta"].is_object() && !choice["delta"].is_null() {
            return false;
        }
        let piece = choice["delta"]["content"].as_str().unwrap_or_default();
        held.push_str(piece);
        let mut shown = take_thought(held, &mut self.is_in_thought);
        let text = held.trim_start();
        let is_open = !choice["delta"]["tool_calls"][0].is_object()
            && held.len() <= MAX_HELD_BYTES
            && (self.is_in_thought
                || THOUGHT_START.starts_with(text)
                || may_be_call(text, self.offered));
        let finish_reason = choice["finish_reason"].as_str().unwrap_or_default();
        let is_whole = is_open && matches!(finish_reason, "stop" | "tool_calls");
        let calls = is_whole
            .then(|| parse_calls(text, self.offered))
            .flatten()
            .unwrap_or_default();
        if !is_open || !finish_reason.is_empty() {
            shown.extend(self.held.take().filter(|_| calls.is_empty()));
        }
        if calls.is_empty() && shown == piece {
            return false;
        }
        choice["delta"]["content"] = shown.into();
        if !calls.is_empty() {
            choice["delta"]["tool_calls"] = calls.into_iter().enumerate().map(delta_of).collect();
            choice["finish_reason"] = "tool_calls".into();
        }
        true
    }
}

/// Removes from `held` what belongs to a thought at its start. That is never a call, and need not wait.
fn take_thought(held: &mut String, is_in_thought: &mut bool) -> String {
    *is_in_thought |= held.trim_start().starts_with(THOUGHT_START);
    if !*is_in_thought {
        return String::new();
    }
    let end = held.find(THOUGHT_END).map(|at| at + THOUGHT_END.len());
    *is_in_thought = end.is_none();
    let half_tag = held
        .rfind('<')
        .filter(|&at| THOUGHT_END.starts_with(&held[at..]));
    let rest = held.split_off(end.or(half_tag).unwrap_or(held.len()));
    mem::replace(held, rest)
}

fn delta_of((index, call): (usize, TextCall)) -> Value {
    let function =
        json!({ "name": call.name, "arguments": Value::Object(call.arguments).to_string() });
    json!({ "index": index, "id": new_call_id(), "type": "function", "function": function })
}
