//! The file system of an incognito runtime, which keeps nothing.
//!
//! A session reads its files only to resume, and an incognito one resumes only a log that we have just made. So
//! that log is served from memory, and writes are accepted and dropped.

use serde::Deserialize;
use serde_json::{Value, json};

pub const STATE_PATH: &str = "/copilot-incognito";

#[derive(Deserialize)]
pub struct Target {
    #[serde(default)]
    path: String,
}

pub fn answer(operation: &str, target: &Target, log: Option<&str>) -> Value {
    let log = log.filter(|_| target.path.ends_with(super::files::LOG_NAME));
    let missing = json!({ "code": "ENOENT" });
    // The runtime checks that its working and temporary folders exist.
    let is_folder = !target.path.starts_with(STATE_PATH) || !target.path.contains('.');
    match operation {
        "exists" => json!({ "exists": log.is_some() }),
        "readFile" => {
            json!({ "content": log.unwrap_or_default(), "error": log.is_none().then_some(missing) })
        }
        "readdir" | "readdirWithTypes" => json!({ "entries": [] }),
        "stat" => json!({
            "isFile": log.is_some(),
            "isDirectory": is_folder,
            "size": log.map_or(0, str::len),
            "mtime": "1970-01-01T00:00:00Z",
            "birthtime": "1970-01-01T00:00:00Z",
            "error": (!is_folder && log.is_none()).then_some(missing),
        }),
        _ => Value::Null,
    }
}
