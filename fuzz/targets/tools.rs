//! Tool lists and tool results.
#![no_main]

use std::collections::HashSet;

use libfuzzer_sys::fuzz_target;
use openclaw_copilot::tools::{ResultLimit, SdkToolResult, ToolReturn, ToolSet};

fuzz_target!(|text: &str| {
    if let Ok(content) = serde_json::from_str(text) {
        SdkToolResult::new(
            ToolReturn {
                content,
                is_error: false,
                terminate: false,
            },
            ResultLimit::bytes(text.len() / 3),
        );
    }
    let Ok(set) = serde_json::from_str(text).map(ToolSet::convert) else {
        return;
    };
    let mut names = HashSet::new();
    for declaration in set.declarations() {
        let name = &declaration.name;
        assert!((1..=64).contains(&name.len()) && names.insert(name));
        assert!(
            name.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        );
        let schema = &serde_json::to_value(declaration).unwrap()["parameters"];
        assert!(schema["type"] == "object" && schema["properties"].is_object());
    }
});
