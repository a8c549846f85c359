//! The messages of a chat-completions request.

use std::{borrow::Cow, collections::HashMap, mem};

use super::node::{Node, Object};
use crate::provider::{ReasoningReplay, RequestSettings};

pub const PLAIN_REASONING: [&str; 3] = ["reasoning_content", "reasoning", "reasoning_text"];
/// The runtime echoes every field of a reply, and strict servers refuse those that they only write.
const STANDARD: [&str; 3] = ["role", "content", "tool_calls"];
/// Where providers and gateways put signed or encrypted reasoning, which they want back.
const SIGNED: [&str; 7] = [
    "encrypted_content",
    "extra_content",
    "provider_specific_fields",
    "reasoning_details",
    "reasoning_opaque",
    "thinking_blocks",
    "thought_signature",
];
const AFTER_TOOL_RESULT: &str = "I have the tools' results.";

pub fn reshape(messages: &mut Vec<Object>, settings: &RequestSettings) {
    if settings.requires_tool_result_name == Some(true) {
        name_results(messages, "name");
    }
    let needs_assistant = settings.requires_assistant_after_tool_result == Some(true);
    let mut follows_result = false;
    for mut message in mem::take(messages) {
        let role = message.text("role").unwrap_or_default();
        match &*role {
            "system" | "developer" => {
                if let Some(role) = settings.system_role {
                    message.set("role", role.name());
                }
            }
            "assistant" => {
                reshape_reply(&mut message, settings);
                // Servers with the one rule also refuse a null here.
                if needs_assistant && !message.get("content").is_some_and(Node::is_set) {
                    message.set("content", "");
                }
            }
            "user" if follows_result && needs_assistant => messages.push(Object::of([
                ("role", "assistant".into()),
                ("content", AFTER_TOOL_RESULT.into()),
            ])),
            _ => {}
        }
        follows_result = role == "tool";
        if settings.strict_message_keys == Some(true) {
            message.keep(|name| matches!(name, "role" | "content"));
        }
        if settings.requires_string_content == Some(true)
            && message.list("content").is_some()
            && message
                .objects("content")
                .all(|part| part.is("type", "text"))
        {
            let text = joined_text(&mut message);
            message.set("content", text);
        }
        messages.push(message);
    }
}

fn reshape_reply(reply: &mut Object, settings: &RequestSettings) {
    let replay = settings.reasoning_replay.unwrap_or_default();
    if let Some(reasoning) = plain_reasoning(reply).filter(|_| replay == ReasoningReplay::Text) {
        let texts = [reasoning, joined_text(reply)]
            .into_iter()
            .filter(Node::is_set);
        reply.set("content", texts.map(text_part).collect::<Vec<_>>());
    }
    reply.keep(|name| {
        STANDARD.contains(&name)
            || SIGNED.contains(&name)
            || (replay == ReasoningReplay::Field && PLAIN_REASONING.contains(&name))
    });
    if settings.requires_reasoning_content == Some(true) {
        reply.set(
            "reasoning_content",
            plain_reasoning(reply).unwrap_or("".into()),
        );
    }
}

pub fn plain_reasoning<'a>(reply: &Object<'a>) -> Option<Node<'a>> {
    let mut fields = PLAIN_REASONING.iter().filter_map(|name| reply.get(name));
    fields.find(|node| node.is_text() && node.is_set()).cloned()
}

pub fn text_part(text: Node) -> Object {
    Object::of([("type", "text".into()), ("text", text)])
}

/// All the text of a message's content, as one string.
pub fn joined_text<'a>(message: &mut Object<'a>) -> Node<'a> {
    if let Some(text) = message.get("content").filter(|content| content.is_text()) {
        return text.clone();
    }
    let parts = message
        .objects("content")
        .filter_map(|part| part.get("text").cloned());
    match &parts.filter(Node::is_text).collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        parts => Node::Text(
            parts
                .iter()
                .filter_map(Node::text)
                .collect::<Vec<Cow<str>>>()
                .join("\n")
                .into(),
        ),
    }
}

/// Gives each tool result its tool's name, under `field`.
pub fn name_results<'a>(messages: &mut [Object<'a>], field: &'a str) {
    let mut names = HashMap::new();
    for message in messages {
        for call in message.objects("tool_calls") {
            let name = call
                .object("function")
                .and_then(|function| function.get("name").cloned());
            names.extend(call.text("id").zip(name));
        }
        if let Some(name) = message.text("tool_call_id").and_then(|id| names.get(&id)) {
            message.set(field, name.clone());
        }
    }
}
