//! Under any rules, an edited request is JSON of the promised length, with the caller's setting and without the runtime's.
#![no_main]

use std::sync::Arc;

use libfuzzer_sys::fuzz_target;
use openclaw_copilot::{provider::Dialect, proxy::Editor};
use serde_json::{json, value::RawValue};

fuzz_target!(|input: &[u8]| {
    let Some((&[first, second], request)) = input.split_first_chunk() else {
        return;
    };
    let flag = |bit: u8| second & (1 << bit) != 0;
    let replay = ["field", "text", "none", "none"][usize::from(first >> 2) % 4];
    let settings = json!({
        "body": { "seed": 7, "max_tokens": 900 },
        "complete": flag(0),
        "systemRole": flag(1).then_some("developer"),
        "cacheMarks": flag(2).then(|| json!({ "ttl": "1h" })),
        "requiresStringContent": flag(3),
        "strictMessageKeys": flag(4),
        "requiresToolResultName": flag(5),
        "requiresAssistantAfterToolResult": flag(6),
        "requiresReasoningContent": flag(7),
        "reasoningReplay": replay,
    });
    let editor = Editor {
        settings: Arc::new(serde_json::from_value(settings).unwrap()),
        context_window: Some(1000),
        ..Editor::default()
    };
    let dialects = [
        Dialect::Anthropic,
        Dialect::Completions,
        Dialect::Ollama,
        Dialect::Responses,
    ];
    let Ok(edited) = editor.edit(dialects[usize::from(first) % 4], request.to_vec().into()) else {
        return;
    };
    let promised = hyper::body::Body::size_hint(&edited.body).exact();
    let body = edited.body.collect::<Vec<_>>().concat();
    assert_eq!(promised, Some(body.len() as u64));
    let fields: std::collections::HashMap<String, &RawValue> =
        serde_json::from_slice(&body).unwrap();
    assert_eq!(fields["seed"].get(), "7");
    assert!(!fields.contains_key("temperature"));
});
