//! Ollama's reply becomes the same events wherever it is split, and they end in one answer or one error.
#![no_main]

use libfuzzer_sys::fuzz_target;
use openclaw_copilot::proxy::OllamaReply;
use serde_json::Value;

/// Without the ids, which are random.
fn translate(pieces: &[&[u8]]) -> Vec<Value> {
    let mut reply = OllamaReply::new(true);
    let mut out = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        out.extend(reply.pass((*piece).into(), index + 1 == pieces.len()));
    }
    let events = std::str::from_utf8(&out).unwrap().split_terminator("\n\n");
    let parse = |event: &str| match event.strip_prefix("data: ").unwrap() {
        "[DONE]" => Value::Null,
        data => {
            let mut event: Value = serde_json::from_str(data).unwrap();
            event["id"].take();
            let calls = event.pointer_mut("/choices/0/delta/tool_calls");
            for call in calls.and_then(Value::as_array_mut).into_iter().flatten() {
                assert!(call["id"].take().is_string());
            }
            event
        }
    };
    events.map(parse).collect()
}

fuzz_target!(|input: &[u8]| {
    let Some((&size, reply)) = input.split_first().filter(|(_, reply)| !reply.is_empty()) else {
        return;
    };
    let events = translate(&[reply]);
    let pieces: Vec<_> = reply.chunks(usize::from(size) + 1).collect();
    assert_eq!(events, translate(&pieces));
    let is_end = |event: &Value| event.is_null() || event["error"].is_object();
    assert_eq!(events.iter().position(is_end), Some(events.len() - 1));
});
