//! The file system of an incognito runtime, which keeps nothing.
//!
//! A session reads its files only to resume, and an incognito one is rebuilt instead. So writes are accepted and dropped.

use serde::Deserialize;
use serde_json::{Value, json};

pub const STATE_PATH: &str = "/copilot-incognito";

#[derive(Deserialize)]
pub struct Target {
    #[serde(default)]
    path: String,
}

pub fn answer(operation: &str, target: &Target) -> Value {
    let missing = json!({ "code": "ENOENT" });
    // The runtime checks that its working and temporary folders exist.
    let is_folder = !target.path.starts_with(STATE_PATH) || !target.path.contains('.');
    match operation {
        "exists" => json!({ "exists": false }),
        "readFile" => json!({ "content": "", "error": missing }),
        "readdir" | "readdirWithTypes" => json!({ "entries": [] }),
        "stat" => json!({
            "isFile": false,
            "isDirectory": is_folder,
            "size": 0,
            "mtime": "1970-01-01T00:00:00Z",
            "birthtime": "1970-01-01T00:00:00Z",
            "error": (!is_folder).then_some(missing),
        }),
        _ => Value::Null,
    }
}
