//! Ollama's reply, a JSON object on each line, as the chat completion that the runtime has asked for.

use bytes::BytesMut;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::repair::new_call_id;
use crate::text::random_id;

/// A line holds a whole tool call.
const MAX_LINE_BYTES: usize = 16 << 20;

#[derive(Deserialize)]
struct Line {
    #[serde(default)]
    model: String,
    message: Message,
    done: bool,
    done_reason: Option<String>,
    prompt_eval_count: Option<u32>,
    prompt_eval_cached_count: Option<u32>,
    eval_count: Option<u32>,
}

#[derive(Deserialize)]
struct Message {
    content: Option<String>,
    #[serde(alias = "reasoning")]
    thinking: Option<String>,
    tool_calls: Option<Vec<Call>>,
}

#[derive(Deserialize)]
struct Call {
    id: Option<String>,
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    arguments: Option<Box<RawValue>>,
}

pub struct OllamaReply {
    is_stream: bool,
    id: String,
    /// The start of a line.
    held: BytesMut,
    /// Held until the end, since none may run if the reply is cut.
    calls: Vec<Value>,
    has_ended: bool,
}

impl OllamaReply {
    pub fn new(is_stream: bool) -> Self {
        Self {
            is_stream,
            id: format!("chatcmpl-{}", random_id()),
            held: BytesMut::new(),
            calls: Vec::new(),
            has_ended: false,
        }
    }

    pub fn content_type(&self) -> &'static str {
        if self.is_stream {
            "text/event-stream"
        } else {
            "application/json"
        }
    }

    /// What the runtime is to get now that `piece` has come.
    pub fn pass(&mut self, piece: BytesMut, is_last: bool) -> BytesMut {
        let mut out = BytesMut::new();
        if self.has_ended {
            return out;
        }
        let line_end = memchr::memrchr(b'\n', &piece).map(|at| self.held.len() + at + 1);
        self.held.unsplit(piece);
        let ready = match line_end.filter(|_| self.is_stream) {
            _ if is_last => self.held.split(),
            end => self.held.split_to(end.unwrap_or(0)),
        };
        let is_stream = self.is_stream;
        for line in ready[..]
            .split(|&byte| is_stream && byte == b'\n')
            .map(<[u8]>::trim_ascii)
        {
            if !line.is_empty() && !self.has_ended {
                self.translate(line, &mut out);
            }
        }
        if !self.has_ended && self.held.len() > MAX_LINE_BYTES {
            self.fail("a line of the reply is too long", &mut out);
        } else if !self.has_ended && is_last {
            self.fail("the reply broke off before its end", &mut out);
        }
        out
    }

    fn translate(&mut self, line: &[u8], out: &mut BytesMut) {
        let Ok(line) = serde_json::from_slice::<Line>(line) else {
            let error = serde_json::from_slice::<Value>(line).unwrap_or_default();
            let text = String::from_utf8_lossy(line);
            return self.fail(error["error"].as_str().unwrap_or(&text), out);
        };
        for call in line.message.tool_calls.into_iter().flatten() {
            self.calls.push(tool_call(self.calls.len(), call));
        }
        let mut message = json!({ "role": "assistant" });
        for (name, text) in [
            ("content", line.message.content),
            ("reasoning_content", line.message.thinking),
        ] {
            if let Some(text) = text.filter(|text| !text.is_empty()) {
                message[name] = text.into();
            }
        }
        let finish_reason = match line.done_reason.as_deref() {
            _ if !line.done => None,
            Some("length") => Some("length"),
            _ if self.calls.is_empty() => Some("stop"),
            _ => {
                message["tool_calls"] = std::mem::take(&mut self.calls).into();
                Some("tool_calls")
            }
        };
        let (object, field) = match self.is_stream {
            true => ("chat.completion.chunk", "delta"),
            false => ("chat.completion", "message"),
        };
        let choice = json!({ "index": 0, field: message, "finish_reason": finish_reason });
        let mut event = json!({ "id": self.id, "object": object, "created": 0, "model": line.model, "choices": [choice] });
        if let Some(input) = line.prompt_eval_count.map(u64::from) {
            let output = u64::from(line.eval_count.unwrap_or(0));
            let cached = input.min(line.prompt_eval_cached_count.unwrap_or(0).into());
            event["usage"] = json!({
                "prompt_tokens": input,
                "completion_tokens": output,
                "total_tokens": input + output,
                "prompt_tokens_details": { "cached_tokens": cached },
            });
        }
        self.write(&event, out);
        self.has_ended = line.done;
        if line.done && self.is_stream {
            out.extend_from_slice(b"data: [DONE]\n\n");
        }
    }

    fn fail(&mut self, cause: &str, out: &mut BytesMut) {
        self.has_ended = true;
        self.write(&json!({ "error": { "message": cause } }), out);
    }

    fn write(&self, event: &Value, out: &mut BytesMut) {
        let text = if self.is_stream {
            format!("data: {event}\n\n")
        } else {
            event.to_string()
        };
        out.extend_from_slice(text.as_bytes());
    }
}

fn tool_call(index: usize, Call { id, function }: Call) -> Value {
    let id = id.filter(|id| !id.trim().is_empty());
    let arguments = function.arguments.as_deref().map_or("{}", RawValue::get);
    // Some models' arguments arrive as JSON in a string.
    let arguments = serde_json::from_str::<String>(arguments).unwrap_or_else(|_| arguments.into());
    json!({
        "index": index,
        "id": id.unwrap_or_else(new_call_id),
        "type": "function",
        "function": { "name": function.name, "arguments": arguments },
    })
}
