//! Gives an id to each tool call that a completions stream sends without one. The runtime would fail the turn.

use std::collections::HashSet;

use serde_json::Value;

use crate::text::random_id;

#[derive(Default)]
pub struct CallIds {
    /// The indexes of the calls that have an id. Only a call's first delta needs one.
    known: HashSet<u64>,
}

impl CallIds {
    /// Returns whether it changed the event.
    pub fn complete(&mut self, event: &mut Value) -> bool {
        let calls = event
            .pointer_mut("/choices/0/delta/tool_calls")
            .and_then(Value::as_array_mut);
        let mut is_changed = false;
        for call in calls.into_iter().flatten().filter(|call| call.is_object()) {
            let is_set = |field: &Value| field.as_str().is_some_and(|text| !text.trim().is_empty());
            let index = call["index"].as_u64().unwrap_or_default();
            if is_set(&call["id"]) {
                self.known.insert(index);
            } else if is_set(&call["function"]["name"]) && self.known.insert(index) {
                call["id"] = format!("call_{}", &random_id()[..24]).into();
                is_changed = true;
            }
        }
        is_changed
    }
}
