use std::sync::Arc;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::seeded;

fn editor(settings: Value) -> Editor {
    Editor {
        settings: Arc::new(serde_json::from_value(settings).unwrap()),
        ..Editor::default()
    }
}

fn edited(editor: &Editor, dialect: Dialect, request: &Value) -> Value {
    let pieces = editor
        .edit(dialect, request.to_string().into())
        .unwrap()
        .body;
    serde_json::from_slice(&pieces.collect::<Vec<_>>().concat()).unwrap()
}

#[test]
fn the_runtimes_defaults_and_echoes_go_and_signed_reasoning_stays() {
    let reply = json!({ "role": "assistant", "content": "Hi", "channel": "final", "reasoning_content": "Hm",
                        "reasoning_details": [{ "data": "signed" }] });
    let request = json!({ "model": "m", "messages": [reply], "temperature": 1, "reasoning_effort": "medium",
                          "tool_choice": "validated", "max_tokens": 9, "stream": true });
    let settings =
        json!({ "body": { "top_p": 0.5, "tool_choice": "auto" }, "reasoningReplay": "none" });
    let kept = json!({ "role": "assistant", "content": "Hi", "reasoning_details": [{ "data": "signed" }] });
    assert_eq!(
        edited(&editor(settings), Dialect::Completions, &request),
        json!({ "model": "m", "messages": [kept], "stream": true, "top_p": 0.5, "max_tokens": 9 })
    );
}

#[test]
fn the_output_limit_leaves_room_for_the_prompt_and_an_image_is_not_counted_as_text() {
    let editor = Editor {
        context_window: Some(10_000),
        ..editor(json!({ "body": { "max_completion_tokens": 10_000 } }))
    };
    let limit = |content: Value| {
        let request = json!({ "messages": [{ "role": "user", "content": content }] });
        edited(&editor, Dialect::Completions, &request)["max_completion_tokens"]
            .as_u64()
            .unwrap()
    };
    let image = json!([{ "type": "image_url", "image_url": { "url": "A1".repeat(50_000) } }]);
    assert!((4900..5000).contains(&limit("word ".repeat(4000).into())));
    assert!((8000..8200).contains(&limit(image)));
    assert_eq!(limit("word ".repeat(20_000).into()), 2000);
}

#[test]
fn anthropic_gets_four_marks_at_most_wherever_the_runtime_put_its_own() {
    let own = json!({ "type": "ephemeral" });
    let result = |id| json!({ "type": "tool_result", "tool_use_id": id, "cache_control": own });
    let request = json!({
        "system": [{ "type": "text", "text": "S", "cache_control": own }],
        "tools": [{ "name": "a", "cache_control": own }, { "name": "b" }],
        "messages": [
            { "role": "user", "content": [{ "type": "text", "text": "old", "cache_control": own }] },
            { "role": "user", "content": "new" },
            { "role": "user", "content": [result("1")] },
            { "role": "user", "content": [result("2"), result("3")] },
        ],
    });
    let body = edited(
        &editor(json!({ "cacheMarks": { "ttl": "1h" } })),
        Dialect::Anthropic,
        &request,
    );
    for place in [
        "/system/0",
        "/tools/1",
        "/messages/1/content/0",
        "/messages/3/content/1",
    ] {
        assert_eq!(
            body.pointer(place).unwrap()["cache_control"]["ttl"],
            "1h",
            "{place}"
        );
    }
    assert_eq!(body.to_string().matches("cache_control").count(), 4);
}

#[test]
fn a_number_beyond_any_float_passes_as_it_is() {
    let editor = Editor {
        context_window: Some(1),
        ..Editor::default()
    };
    let request = r#"{"messages":[],"tools":[{"function":{"n":1e999}}],"max_tokens":9}"#;
    let pieces = editor
        .edit(Dialect::Completions, request.into())
        .unwrap()
        .body;
    assert!(
        String::from_utf8(pieces.flatten().collect())
            .unwrap()
            .contains("1e999")
    );
}

#[test]
fn an_unreadable_body_is_not_quoted() {
    for body in ["{\"messages\":[secret", "{\"messages\":\"secret\"}"] {
        let error = Editor::default()
            .edit(Dialect::Completions, body.into())
            .err()
            .unwrap();
        assert_eq!(error.code, Code::InvalidInput);
        assert!(!error.message.contains("secret"), "{}", error.message);
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn text_of_any_length_passes_every_dialect_whole(
        texts in prop::collection::vec((r#"[a-z"\\\n é🙂]{1,9}"#, 1..20_000_usize), 1..4),
    ) {
        let texts: Vec<_> = texts.iter().map(|(text, count)| text.repeat(*count)).collect();
        let parts: Vec<_> = texts.iter().map(|text| json!({ "type": "text", "text": text })).collect();
        let request = json!({ "messages": [{ "role": "user", "content": parts }] });
        let plain = editor(json!({ "complete": true }));
        for dialect in [Dialect::Completions, Dialect::Anthropic] {
            prop_assert_eq!(&edited(&plain, dialect, &request), &request);
        }
        prop_assert_eq!(&edited(&plain, Dialect::Ollama, &request)["messages"][0]["content"], &texts.join("\n"));
    }
}
