use serde_json::{Value, from_str, json};

use super::set::*;

fn convert(tools: Value) -> ToolSet {
    ToolSet::convert(from_str(&tools.to_string()).unwrap())
}

fn declared(schema: &Value) -> std::result::Result<Value, String> {
    let mut set = convert(json!([{ "name": "tool", "parameters": schema }]));
    match set.dropped.pop() {
        Some(dropped) => Err(dropped.reason),
        None => Ok(serde_json::from_str(set.tools[0].declaration.parameters.get()).unwrap()),
    }
}

#[test]
fn schemas_are_repaired() {
    let (text, read, write) = (
        json!({ "type": "string" }),
        json!({ "const": "read" }),
        json!({ "const": "write" }),
    );
    for (given, expected) in [
        (json!(null), json!({ "type": "object", "properties": {} })),
        (
            json!({ "type": ["object", "null"] }),
            json!({ "type": "object", "properties": {} }),
        ),
        (
            json!({ "anyOf": [
                { "properties": { "mode": read, "path": text }, "required": ["mode", "path"] },
                { "properties": { "mode": write, "path": text, "body": text }, "required": ["mode", "body"] },
            ] }),
            json!({ "type": "object", "properties": { "mode": { "anyOf": [read, write] }, "path": text, "body": text }, "required": ["mode"] }),
        ),
        (
            json!({ "allOf": [{ "properties": { "a": text }, "required": ["a"] }, { "properties": { "b": text }, "required": ["b"] }] }),
            json!({ "type": "object", "properties": { "a": text, "b": text }, "required": ["a", "b"] }),
        ),
    ] {
        assert_eq!(declared(&given), Ok(expected));
    }
}

#[test]
fn names_and_data_that_look_like_keywords_are_left_alone() {
    let schema = json!({
        "type": "object",
        "properties": { "$dynamicRef": { "default": { "$ref": "#/nowhere" } }, "node": { "$ref": "#/$defs/a%20node" } },
        "$defs": { "a node": {} },
    });
    assert_eq!(declared(&schema), Ok(schema));
}

#[test]
fn schemas_that_would_fail_the_request_are_refused() {
    for (given, cause) in [
        (json!("text"), "not an object"),
        (json!({ "type": "string" }), "named arguments"),
        (json!({ "properties": [] }), "`properties`"),
        (
            json!({ "properties": { "default": { "items": { "$dynamicRef": "#a" } } } }),
            "$dynamicRef",
        ),
        (
            json!({ "properties": { "a": { "$ref": "#/$defs/missing" } } }),
            "does not define",
        ),
        (
            json!({ "description": "x".repeat(MAX_DECLARATION_BYTES) }),
            "bytes",
        ),
    ] {
        let reason = declared(&given).unwrap_err();
        assert!(reason.contains(cause), "{reason}");
    }
}

#[test]
fn names_that_differ_stay_different_and_legal() {
    let long = "n".repeat(70);
    let names = [
        "a_b",
        "a.b",
        "a b",
        "検索",
        "翻訳",
        &format!("{long}1"),
        &format!("{long}2"),
    ];
    let set = convert(json!(names.map(|name| json!({ "name": name }))));
    assert_eq!(set.dropped, []);
    for (name, declaration) in names.into_iter().zip(set.declarations()) {
        assert_eq!(legal_name(&declaration.name), declaration.name);
        assert_eq!(set.find(&declaration.name).unwrap().name, name);
    }
}

#[test]
fn a_limit_in_characters_counts_cjk_four_times_and_cyrillic_once() {
    let limit = super::ResultLimit {
        bytes: usize::MAX,
        chars: Some(1000),
    };
    for (character, kept) in [("q", 900..1000), ("ж", 900..1000), ("語", 225..250)] {
        let cut = limit.apply(&character.repeat(5000), false);
        assert!(kept.contains(&cut.matches(character).count()), "{cut}");
        assert_eq!(limit.apply(&cut, false), cut);
    }
}
