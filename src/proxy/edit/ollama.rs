//! A chat-completions request, as one for Ollama's `/api/chat`. Only that takes a context size.

use std::borrow::Cow;

use serde_json::{Value, json, value::RawValue};

use super::{
    completions::{joined_text, name_results, plain_reasoning},
    node::{Node, Object},
    sent::Sent,
};
use crate::provider::{OUTPUT_LIMITS, RequestSettings};

/// `fields` are the settings so far.
pub fn translate<'a>(sent: &mut Sent<'a>, settings: &RequestSettings, fields: &mut Object<'a>) {
    name_results(&mut sent.messages, "tool_name");
    for message in &mut sent.messages {
        translate_message(message);
    }
    // Ollama streams unless it is told not to.
    sent.stream.get_or_insert(false);
    if !settings.is_complete() {
        translate_fields(settings, fields);
    }
}

fn translate_fields(settings: &RequestSettings, fields: &mut Object) {
    fields.keep(|name| !matches!(name, "stream_options" | "store"));
    if let Some(limit) = OUTPUT_LIMITS.iter().find_map(|name| fields.take(name)) {
        let mut options = json!(fields.take("options"))
            .as_object()
            .cloned()
            .unwrap_or_default();
        options.entry("num_predict").or_insert(json!(limit));
        fields.set("options", Value::Object(options));
    }
    let think = fields
        .take("reasoning_effort")
        .map(|effort| match effort.text().as_deref() {
            Some("none") => json!(false),
            Some("minimal" | "low") => json!("low"),
            Some("medium") => json!("medium"),
            _ => json!("high"),
        });
    // Otherwise Ollama cuts a prompt that is too long, and answers as if it had read all.
    let uncut = [("truncate", json!(false)), ("shift", json!(false))];
    for (name, value) in think.map(|think| ("think", think)).into_iter().chain(uncut) {
        if !settings.has(name) {
            fields.set(name, value);
        }
    }
}

fn translate_message(message: &mut Object) {
    let images: Vec<_> = message.objects("content").filter_map(image_data).collect();
    let (content, thinking) = (joined_text(message), plain_reasoning(message));
    message.keep(|name| matches!(name, "role" | "tool_calls" | "tool_call_id" | "tool_name"));
    if message.is("role", "developer") {
        message.set("role", "system");
    }
    message.set("content", content);
    if let Some(thinking) = thinking {
        message.set("thinking", thinking);
    }
    if !images.is_empty() {
        message.set("images", Node::List(images));
    }
    for call in message.objects("tool_calls") {
        call.keep(|name| matches!(name, "id" | "function"));
        if let Some(function) = call.object("function") {
            let arguments = function.text("arguments").and_then(as_object);
            function.set("arguments", arguments.unwrap_or(json!({}).into()));
        }
    }
}

fn image_data<'a>(part: &mut Object<'a>) -> Option<Node<'a>> {
    let url = part.object("image_url")?.text("url")?;
    let start = url.strip_prefix("data:").and(url.find(','))? + 1;
    Some(Node::Text(match url {
        Cow::Borrowed(url) => url[start..].into(),
        Cow::Owned(mut url) => url.split_off(start).into(),
    }))
}

/// Unparsed, so that large integers stay exact.
fn as_object<'a>(json: Cow<str>) -> Option<Node<'a>> {
    let raw = RawValue::from_string(json.into()).ok()?;
    raw.get()
        .starts_with('{')
        .then_some(Node::Raw(Cow::Owned(raw)))
}
