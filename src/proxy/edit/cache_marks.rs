//! Anthropic's `cache_control`. It caches a prompt only up to a mark, and takes four in a request.

use memchr::memmem;
use serde_json::{Value, json};

use super::{
    completions::text_part,
    node::{Node, Object},
    sent::Sent,
};
use crate::provider::CacheMarks;

const FIELD: &str = "cache_control";

/// The tools, the system message, the newest prompt, and the newest tool result after it.
pub fn on_anthropic(sent: &mut Sent, marks: Option<&CacheMarks>) {
    remove_own(sent);
    let Some(mark) = mark_tools(sent, marks) else {
        return;
    };
    if let Some(block) = sent.system.last_mut() {
        block.set(FIELD, mark.clone());
    }
    let mut has_marked_result = false;
    for message in sent
        .messages
        .iter_mut()
        .rev()
        .filter(|message| message.is("role", "user"))
    {
        for block in blocks(message).rev() {
            let is_result = block.is("type", "tool_result");
            if !is_result || !has_marked_result {
                block.set(FIELD, mark.clone());
            }
            if !is_result {
                return;
            }
            has_marked_result = true;
        }
    }
}

/// The tools, the system message, and the newest prompt or tool result.
pub fn on_completions(sent: &mut Sent, marks: Option<&CacheMarks>) {
    let Some(mark) = mark_tools(sent, marks) else {
        return;
    };
    let mark_text = |message: &mut Object, roles: [&str; 2]| {
        if !roles.iter().any(|role| message.is("role", role)) {
            return false;
        }
        let last = blocks(message).rfind(|block| block.get("text").is_some_and(Node::is_set));
        last.map(|block| block.set(FIELD, mark.clone())).is_some()
    };
    _ = sent
        .messages
        .iter_mut()
        .any(|message| mark_text(message, ["system", "developer"]));
    _ = sent
        .messages
        .iter_mut()
        .rev()
        .any(|message| mark_text(message, ["user", "tool"]));
}

/// Returns the mark for the messages, if they are to have any.
fn mark_tools(sent: &mut Sent, marks: Option<&CacheMarks>) -> Option<Value> {
    let marks = marks?;
    let mut mark = json!({ "type": "ephemeral" });
    if let Some(ttl) = &marks.ttl {
        mark["ttl"] = ttl.as_str().into();
    }
    if let Some(tool) = sent
        .tools
        .last_mut()
        .filter(|_| marks.on_tools != Some(false))
    {
        tool.set(FIELD, mark.clone());
    }
    (marks.on_messages != Some(false)).then_some(mark)
}

/// The runtime marks the requests of the models that it knows.
fn remove_own(sent: &mut Sent) {
    let field = memmem::Finder::new(FIELD);
    let may_have_mark = |message: &&mut Object| {
        let content = message.get("content").and_then(Node::raw);
        content.is_some_and(|raw| field.find(raw.as_bytes()).is_some())
    };
    let messages = sent.messages.iter_mut().filter(may_have_mark);
    let blocks = messages.flat_map(|message| message.objects("content"));
    for marked in blocks.chain(&mut sent.system).chain(&mut sent.tools) {
        marked.take(FIELD);
    }
}

/// A mark goes on a block, so text in a plain string becomes one.
fn blocks<'m, 'a>(
    message: &'m mut Object<'a>,
) -> impl DoubleEndedIterator<Item = &'m mut Object<'a>> {
    if let Some(text) = message
        .get("content")
        .filter(|content| content.is_text() && content.is_set())
    {
        message.set("content", vec![text_part(text.clone())]);
    }
    message.objects("content")
}
