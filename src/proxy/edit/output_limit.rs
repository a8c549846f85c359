//! The request's output limit.

use serde_json::json;

use super::{
    editor::Editor,
    node::{Node, Object},
    sent::Sent,
};
use crate::{
    provider::{Dialect, OUTPUT_LIMITS},
    text::to_json,
    tokens::{IMAGE_TOKENS, estimate, room_for_output},
};

const MIN_THINKING_TOKENS: u64 = 1024;
const MIN_ANSWER_TOKENS: u64 = 1024;

/// `fields` are the settings so far, and `bytes` is the size of the request.
pub fn choose(editor: &Editor, dialect: Dialect, sent: &Sent, bytes: usize, fields: &mut Object) {
    let settings = &editor.settings;
    let of_model = sent.output_limit();
    let given = OUTPUT_LIMITS
        .into_iter()
        .filter_map(|name| Some((name, settings.body.as_ref()?.get(name)?.as_u64()?)));
    let by_default = of_model.filter(|_| !settings.is_complete() && !settings.limits_output());
    for (name, mut limit) in given.chain(by_default) {
        if settings.is_for_summary {
            limit = limit.max(of_model.map_or(room_for_output(None, None), |(_, limit)| limit));
        }
        // vLLM refuses a request whose prompt and limit together exceed its window. A token is at least a byte.
        let is_tight = |window: &u64| {
            dialect == Dialect::Completions && limit.saturating_add(bytes as u64) > *window
        };
        if let Some(window) = editor.context_window.filter(is_tight) {
            let left = window.saturating_sub(prompt_tokens(sent) * 5 / 4);
            limit = limit.min(left.max(room_for_output(Some(limit), Some(window))));
        }
        fields.set(name, json!(limit));
        if !settings.has("thinking") {
            fit_thinking(
                editor.thinking_budget.unwrap_or(MIN_THINKING_TOKENS),
                limit,
                fields,
            );
        }
    }
}

/// Anthropic counts thinking toward the limit, and refuses a budget that reaches it.
fn fit_thinking(wanted: u64, limit: u64, fields: &mut Object) {
    let Some(thinking) = fields
        .object("thinking")
        .filter(|thinking| thinking.is("type", "enabled"))
    else {
        return;
    };
    match wanted.min(limit.saturating_sub(MIN_ANSWER_TOKENS)) {
        budget @ MIN_THINKING_TOKENS.. => thinking.set("budget_tokens", json!(budget)),
        _ => _ = fields.take("thinking"),
    }
}

fn prompt_tokens(sent: &Sent) -> u64 {
    let objects = sent.messages.iter().chain(&sent.tools);
    objects
        .flat_map(|object| object.0.values())
        .map(tokens)
        .sum()
}

fn tokens(node: &Node) -> u64 {
    let Some(raw) = node.raw() else {
        return estimate(&to_json(node));
    };
    let of_part = |part: &mut Node| {
        let raw = part.raw().unwrap_or_default();
        match part
            .object()
            .is_some_and(|part| part.is("type", "image_url"))
        {
            true => IMAGE_TOKENS,
            false => estimate(raw),
        }
    };
    match node.clone().list() {
        Some(parts) => parts.iter_mut().map(of_part).sum(),
        None => estimate(raw),
    }
}
