//! Finds the tool calls in each API's events, and repairs their ids, names and arguments.

use serde_json::Value;

use super::arguments::Arguments;
use crate::{
    text::{present, random_id},
    tools::OfferedNames,
};

pub struct Calls<'a> {
    offered: &'a OfferedNames,
    streaming: Vec<Streaming>,
    is_changed: bool,
}

/// A call whose arguments come in pieces.
struct Streaming {
    index: Value,
    id: Value,
    /// As the model wrote it.
    name: Value,
    arguments: Arguments,
}

impl Streaming {
    /// Some servers repeat the name in each piece, so that alone starts no new call.
    fn is_followed_by(&self, named: &Value) -> bool {
        let (name, piece) = (&named["function"]["name"], &named["function"]["arguments"]);
        let opens_object =
            piece.is_object() || present(piece.as_str()).is_some_and(|text| text.starts_with('{'));
        let has_other_name = present(self.name.as_str())
            .zip(name.as_str())
            .is_some_and(|(own, other)| !own.eq_ignore_ascii_case(other));
        is_set(&named["id"]) || has_other_name || (opens_object && self.arguments.is_closed())
    }
}

impl<'a> Calls<'a> {
    pub fn new(offered: &'a OfferedNames) -> Self {
        Self {
            offered,
            streaming: vec![],
            is_changed: false,
        }
    }

    /// Returns whether it changed the event, which may also be a whole reply.
    pub fn repair(&mut self, event: &mut Value) -> bool {
        self.is_changed = false;
        for call in objects(event, "/choices/0/delta/tool_calls") {
            self.completions_delta(call);
        }
        for call in objects(event, "/choices/0/message/tool_calls") {
            self.streaming.clear();
            self.completions_delta(call);
        }
        // Of a Responses stream, the runtime runs the calls that the last event lists.
        for list in ["/response/output", "/output"] {
            for item in objects(event, list).filter(|item| item["type"] == "function_call") {
                self.name(item, "/name", "call_id");
                self.id(item, "call_id");
                self.is_changed |=
                    repair_piece(&mut Arguments::default(), item.get_mut("arguments"));
            }
        }
        self.anthropic(event);
        self.is_changed
    }

    fn completions_delta(&mut self, call: &mut Value) {
        let is_named = is_set(&call["function"]["name"]);
        let written_name = call["function"]["name"].clone();
        let calls = &self.streaming;
        let in_place = |known: &Streaming| call["index"].is_null() || known.index == call["index"];
        // Some servers give all calls one index or none, so a named piece may start a call in the same place.
        let known = calls
            .iter()
            .rposition(|known| in_place(known) && is_set(&call["id"]) && known.id == call["id"])
            .or_else(|| {
                calls
                    .iter()
                    .rposition(in_place)
                    .filter(|&at| !(is_named && calls[at].is_followed_by(call)))
            });
        if is_named || known.is_none() {
            self.name(call, "/function/name", "id");
        }
        // The runtime drops a call that has no type.
        if known.is_none() && !is_set(&call["type"]) {
            call["type"] = "function".into();
            self.is_changed = true;
        }
        let at = known.unwrap_or_else(|| self.open(&call["index"], &call["id"]));
        if is_named {
            self.streaming[at].name = written_name;
        }
        if is_named && !is_set(&self.streaming[at].id) {
            self.id(call, "id");
            self.streaming[at].id = call["id"].clone();
        }
        let piece = call.pointer_mut("/function/arguments");
        self.is_changed |= repair_piece(&mut self.streaming[at].arguments, piece);
    }

    fn anthropic(&mut self, event: &mut Value) {
        if event["content_block"]["type"] == "tool_use" {
            self.open(&event["index"], &Value::Null);
            self.tool_use(&mut event["content_block"]);
        }
        for block in objects(event, "/content").filter(|block| block["type"] == "tool_use") {
            self.tool_use(block);
        }
        if let Some(call) = self
            .streaming
            .iter_mut()
            .rfind(|call| call.index == event["index"])
        {
            let piece = event.pointer_mut("/delta/partial_json");
            self.is_changed |= repair_piece(&mut call.arguments, piece);
        }
    }

    fn tool_use(&mut self, block: &mut Value) {
        self.name(block, "/name", "id");
        self.id(block, "id");
    }

    fn open(&mut self, index: &Value, id: &Value) -> usize {
        self.streaming.push(Streaming {
            index: index.clone(),
            id: id.clone(),
            name: Value::Null,
            arguments: Arguments::default(),
        });
        self.streaming.len() - 1
    }

    fn name(&mut self, call: &mut Value, pointer: &str, id_field: &str) {
        let written = call.pointer(pointer).and_then(Value::as_str);
        let meant = match present(written) {
            Some(written) => self.offered.resolve(written),
            None => call[id_field]
                .as_str()
                .and_then(|id| self.offered.resolve_id(id)),
        };
        let meant = meant.filter(|meant| written != Some(meant));
        let owner = call.pointer_mut(pointer.trim_end_matches("/name"));
        if let (Some(meant), Some(Value::Object(owner))) = (meant, owner) {
            owner.insert("name".into(), meant.into());
            self.is_changed = true;
        }
    }

    /// The runtime fails the turn for a call without an id.
    fn id(&mut self, call: &mut Value, field: &str) {
        if !is_set(&call[field]) {
            call[field] = new_call_id().into();
            self.is_changed = true;
        }
    }
}

pub fn new_call_id() -> String {
    format!("call_{}", &random_id()[..24])
}

/// Returns whether it changed the piece.
fn repair_piece(arguments: &mut Arguments, piece: Option<&mut Value>) -> bool {
    let Some(piece) = piece else { return false };
    let repaired = match &*piece {
        Value::String(text) => arguments.repair(text),
        // The runtime would drop these, and run the tool with no arguments.
        Value::Object(fields) if !fields.is_empty() => arguments.repair(&piece.to_string()),
        _ => return false,
    };
    let is_changed = *piece != repaired;
    *piece = repaired.into();
    is_changed
}

fn objects<'v>(event: &'v mut Value, list: &str) -> impl Iterator<Item = &'v mut Value> {
    let items = event.pointer_mut(list).and_then(Value::as_array_mut);
    items.into_iter().flatten().filter(|item| item.is_object())
}

fn is_set(field: &Value) -> bool {
    present(field.as_str()).is_some()
}
