//! A session's history in the runtime's own log format. The runtime has no call that imports one, but resumes this.

use std::time::SystemTime;

use serde_json::{Value, json};
use uuid::Uuid;

use crate::{text::to_json, tools::Image};

pub struct EventLog {
    text: String,
    timestamp: String,
    last_id: Option<String>,
}

pub struct LoggedCall {
    pub id: String,
    pub name: String,
    /// A string reaches the model as it is.
    pub arguments: Value,
}

impl EventLog {
    pub fn new(session_id: &str, runtime_version: &str) -> Self {
        let timestamp = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let start = json!({
            "sessionId": session_id,
            "version": 1,
            "producer": "openclaw-copilot",
            "copilotVersion": runtime_version,
            "startTime": timestamp,
        });
        let mut log = Self {
            text: String::new(),
            timestamp,
            last_id: None,
        };
        log.push("session.start", &start);
        log
    }

    pub fn user(&mut self, text: &str, images: &[Image]) {
        self.push(
            "user.message",
            &json!({ "content": text, "attachments": attachments(images) }),
        );
    }

    pub fn assistant(&mut self, text: &str, calls: &[LoggedCall]) {
        let request = |call: &LoggedCall| json!({ "toolCallId": call.id, "name": call.name, "arguments": call.arguments });
        let requests: Vec<Value> = calls.iter().map(request).collect();
        let id = Uuid::new_v4().to_string();
        self.push(
            "assistant.message",
            &json!({ "messageId": id, "content": text, "toolRequests": requests }),
        );
    }

    pub fn tool_result(&mut self, call_id: &str, text: &str, is_error: bool, images: &[Image]) {
        let mut data = json!({ "toolCallId": call_id, "success": !is_error });
        if is_error {
            data["error"] = json!({ "message": text });
        } else {
            let binary = |image: &Image| json!({ "type": "image", "data": image.data, "mimeType": image.mime_type });
            let images: Vec<Value> = images.iter().map(binary).collect();
            data["result"] = json!({ "content": text, "binaryResultsForLlm": images });
        }
        self.push("tool.execution_complete", &data);
    }

    pub fn into_text(self) -> String {
        self.text
    }

    fn push(&mut self, kind: &'static str, data: &Value) {
        let id = Uuid::new_v4().to_string();
        let parent = to_json(&self.last_id);
        let Self {
            text, timestamp, ..
        } = self;
        *text += &format!(
            r#"{{"type":"{kind}","id":"{id}","parentId":{parent},"timestamp":"{timestamp}","data":"#
        );
        *text += &to_json(data);
        *text += "}\n";
        self.last_id = Some(id);
    }
}

/// A user message's images, in a send and in the log alike.
pub(super) fn attachments(images: &[Image]) -> Vec<Value> {
    let blob = |(at, Image { data, mime_type }): (usize, &Image)| {
        let name = format!("image-{}", at + 1);
        json!({ "type": "blob", "data": data, "mimeType": mime_type, "displayName": name })
    };
    images.iter().enumerate().map(blob).collect()
}
