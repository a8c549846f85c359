use serde_json::json;

use super::*;

const KEY: &str = "sk-secret-key";

/// What is passed on of `reply` if it comes in two pieces, and the error in it.
fn screened(reply: &str, at: usize, stops_at_error: bool) -> (String, Option<Error>) {
    let (secrets, offered) = ([KEY.into()], OfferedNames::of(&["read"]));
    let mut screen = Screen::new(&secrets, &offered, stops_at_error);
    let (first, early) = screen.pass(reply.as_bytes()[..at].into(), false);
    let (second, late) = screen.pass(reply.as_bytes()[at..].into(), true);
    let passed = String::from_utf8([first, second].concat()).unwrap();
    (passed, early.error.or(late.error))
}

/// The choices that the runtime gets for a completions stream of these.
fn choices_after(choices: &[Value]) -> Vec<Value> {
    let event = |choice| format!("data: {}\n\n", json!({ "choices": [choice] }));
    let reply = choices.iter().map(event).collect::<String>() + "data: [DONE]\n\n";
    let (passed, _) = screened(&reply, reply.len() / 2, true);
    let data = passed
        .lines()
        .filter_map(|line| line.strip_prefix("data: "));
    data.filter_map(|data| serde_json::from_str::<Value>(data).ok())
        .map(|event| event["choices"][0].clone())
        .collect()
}

fn joined(choices: &[Value], pointer: &str) -> String {
    let pieces = choices
        .iter()
        .filter_map(|choice| choice.pointer(pointer)?.as_str());
    pieces.collect()
}

#[test]
fn an_error_is_found_and_redacted_wherever_the_reply_is_split() {
    for reply in [
        "data: {}\n\ndata: {\"error\":{\"message\":\"No sk-secret-key\"}}\n\n",
        "event: error\r\ndata: {\"message\":\"No sk-secret-key\"}\r\n\r\n",
        "event: error\nid: 7\ndata: No sk-secret-key\n\n",
        "{\n  \"error\": {\n    \"message\": \"No sk-secret-key\"\n  }\n}\n",
    ] {
        for at in 0..reply.len() {
            let (passed, error) = screened(reply, at, false);
            assert_eq!(passed, reply.replace(KEY, "[redacted]"));
            assert!(error.unwrap().message.contains("No [redacted]"));
        }
    }
}

#[test]
fn plain_text_never_passes_a_key_and_in_a_pool_is_an_error() {
    let texts = [
        "error: bad key",
        "denied\n\nfor",
        "invalid",
        "rejected",
        "错误",
    ];
    let like_events = [
        ": bad key",
        "id: unknown",
        "event: bad key",
        "data: bad key",
        "retry: not with\n",
    ];
    for start in texts.iter().chain(&like_events) {
        let reply = format!("{start} {KEY}");
        for at in [1, 4, reply.len() - 4] {
            let redacted = reply.replace(KEY, "[redacted]");
            assert_eq!(screened(&reply, at, false).0, redacted);
            let (passed, error) = screened(&reply, at, true);
            if texts.contains(start) {
                assert_eq!(passed, "");
                assert!(error.unwrap().message.contains("[redacted]"));
            } else {
                assert_eq!(passed, redacted);
            }
        }
    }
}

#[test]
fn a_sound_stream_is_unchanged_wherever_it_is_split() {
    let events = concat!(
        "data: {\"choices\": [{\"delta\": {\"content\": \"Hi\"}}]}\n\n",
        r#"data: {"choices": [{"delta": {"tool_calls": [{"id": "a", "type": "function", "function": {"name": "read", "arguments": "{ }"}}]}}]}"#,
        "\n\ndata: [DONE]\n\n"
    );
    for start in ["", "\u{feff}", "\n: waiting\n\n", "retry: 5\n"] {
        let reply = format!("{start}{events}");
        for at in 0..reply.len() {
            assert_eq!(screened(&reply, at, true), (reply.clone(), None));
        }
    }
}

#[test]
fn text_deltas_after_the_first_are_not_parsed() {
    let offered = OfferedNames::of(&["read"]);
    let mut screen = Screen::new(&[], &offered, true);
    let delta = r#"{"content":"Hi","tool_calls": [],"function_call":null}"#;
    let event = format!("data: {{\"error\": null,\"choices\":[{{\"delta\":{delta}}}]}}\n\n");
    assert!(screen.is_worth_parsing(event.as_bytes()));
    screen.pass(event.as_str().into(), false);
    assert!(!screen.is_worth_parsing(event.as_bytes()));
}

#[test]
fn interleaved_calls_are_repaired_each_by_itself() {
    let delta = |index: u8, name: &str, arguments: &str| {
        let function = json!({ "name": name, "arguments": arguments });
        json!({ "delta": { "tool_calls": [{ "index": index, "function": function }] } })
    };
    let deltas = [
        delta(0, "Read", "{\"a\":\""),
        delta(1, "read", "tools.read {"),
        delta(0, "read", "\n\"}"),
        delta(1, "", "};"),
    ];
    let calls: Vec<_> = choices_after(&deltas)
        .iter()
        .map(|choice| &choice["delta"]["tool_calls"][0])
        .map(|call| {
            json!([
                call["id"].is_string(),
                call["function"]["name"],
                call["function"]["arguments"]
            ])
        })
        .collect();
    let expected = json!([
        [true, "read", "{\"a\":\""],
        [true, "read", "{"],
        [false, "read", "\\u000a\"}"],
        [false, "", "}"],
    ]);
    assert_eq!(json!(calls), expected);
}

#[test]
fn text_becomes_a_call_only_if_it_is_whole_and_alone() {
    let text = |text| json!({ "delta": { "content": text } });
    let finish = |reason| json!({ "finish_reason": reason });
    let real_call =
        json!({ "delta": { "tool_calls": [{ "id": "a", "function": { "name": "real" } }] } });
    let after = |rest: &[Value]| {
        let choices = choices_after(&[&[text("[tool:"), text("read] {}")], rest].concat());
        ["/delta/content", "/delta/tool_calls/0/function/name"].map(|at| joined(&choices, at))
    };
    assert_eq!(after(&[finish("stop")]), ["", "read"]);
    assert_eq!(after(&[finish("length")]), ["[tool:read] {}", ""]);
    assert_eq!(after(&[]), ["", ""]);
    assert_eq!(after(&[text("!"), finish("stop")]), ["[tool:read] {}!", ""]);
    assert_eq!(
        after(&[real_call, finish("tool_calls")]),
        ["[tool:read] {}", "real"]
    );
}

#[test]
fn a_thought_is_passed_on_and_only_what_follows_it_can_be_a_call() {
    for (thought, rest, called) in [
        ("<think>a < b</think>", "\n[tool:read] {}", "read"),
        ("<think>[tool:read] {}</think>", "", ""),
        ("<think>[tool:read] {}</thi", "", ""),
    ] {
        let text = format!("{thought}{rest}");
        let deltas = text.chars().map(|c| json!({ "delta": { "content": c } }));
        let choices: Vec<_> = deltas.chain([json!({ "finish_reason": "stop" })]).collect();
        let choices = choices_after(&choices);
        assert_eq!(joined(&choices, "/delta/content"), thought);
        assert_eq!(
            joined(&choices, "/delta/tool_calls/0/function/name"),
            called
        );
    }
}
