//! Reads a successful reply as it passes, for errors in it and for what the runtime cannot take or does not tell.

use std::{mem, sync::LazyLock};

use bytes::{Bytes, BytesMut};
use regex::bytes::Regex;
use serde_json::Value;

use super::call_ids::CallIds;
use crate::{
    error::Error,
    failure::classify,
    secret::{Secret, redact},
};

/// A longer line, or a longer reply that is no event stream, is passed on unread.
const MAX_HELD_BYTES: usize = 1 << 20;

/// Quotes in a model's text are escaped, so these match little but the reply's own structure.
static WORTH_PARSING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r#""(error|tool_calls|length|max_tokens|response\.incomplete|final_answer)"|event: ?error"#;
    Regex::new(pattern).expect("the pattern is valid")
});

#[derive(Default)]
pub struct Findings {
    pub error: Option<Error>,
    pub reached_output_limit: bool,
    /// A Responses reply's answer, without the commentary before it.
    pub final_answer: Option<String>,
}

pub struct Screen<'a> {
    secrets: &'a [Secret],
    is_event_stream: Option<bool>,
    /// Passes on nothing from an error on. Otherwise the error is passed on, redacted.
    stops_at_error: bool,
    /// The start of a line. The runtime could do nothing with it yet.
    held: BytesMut,
    is_in_error_event: bool,
    call_ids: CallIds,
    findings: Findings,
}

impl<'a> Screen<'a> {
    pub fn new(secrets: &'a [Secret], stops_at_error: bool) -> Self {
        Self {
            secrets,
            is_event_stream: None,
            stops_at_error,
            held: BytesMut::new(),
            is_in_error_event: false,
            call_ids: CallIds::default(),
            findings: Findings::default(),
        }
    }

    /// What may be passed on now that `piece` has come, and what was found in it.
    pub fn pass(&mut self, piece: BytesMut, is_last: bool) -> (Bytes, Findings) {
        // By its first character, since some servers name the wrong content type.
        if let (None, Some(first)) = (self.is_event_stream, piece.trim_ascii_start().first()) {
            // A pool always asks for events, so there a page or plain text is read whole too.
            let is_other_text =
                self.stops_at_error && first.is_ascii() && !b"deir:".contains(first);
            self.is_event_stream = Some(!b"{[".contains(first) && !is_other_text);
        }
        let is_event_stream = self.is_event_stream == Some(true);
        let line_end = memchr::memrchr(b'\n', &piece).map(|at| self.held.len() + at + 1);
        self.held.unsplit(piece);
        let ready = match line_end.filter(|_| is_event_stream) {
            _ if is_last => self.held.split(),
            Some(end) => self.held.split_to(end),
            None if self.held.len() > MAX_HELD_BYTES => self.held.split(),
            None => BytesMut::new(),
        };
        if is_last && self.stops_at_error && self.is_event_stream == Some(false) {
            self.is_in_error_event = !is_completion(&ready);
        }
        if !self.is_in_error_event && !WORTH_PARSING.is_match(&ready) {
            return (ready.freeze(), Findings::default());
        }
        let mut passed = Vec::with_capacity(ready.len());
        for line in ready.split_inclusive(|&byte| is_event_stream && byte == b'\n') {
            let data = line.strip_prefix(b"data:").unwrap_or(line).trim_ascii();
            self.is_in_error_event &= !line.trim_ascii().is_empty();
            let is_other_field = is_event_stream
                && [&b"id:"[..], b"retry:", b":"]
                    .iter()
                    .any(|field| line.starts_with(field));
            let rewritten = if is_other_field {
                None
            } else {
                self.read(data)
            };
            if self.stops_at_error && self.findings.error.is_some() {
                break;
            }
            let end = line.trim_ascii_end().len();
            match rewritten {
                Some(event) => passed
                    .extend([&line[..end - data.len()], event.as_bytes(), &line[end..]].concat()),
                None => passed.extend_from_slice(line),
            }
        }
        (passed.into(), mem::take(&mut self.findings))
    }

    /// Returns what is to replace `data`, if anything.
    fn read(&mut self, data: &[u8]) -> Option<String> {
        if let Some(name) = data.strip_prefix(b"event:") {
            self.is_in_error_event = name.trim_ascii() == b"error";
            return None;
        }
        let is_named_error = !data.is_empty() && self.is_in_error_event;
        if !is_named_error && !WORTH_PARSING.is_match(data) {
            return None;
        }
        let mut event: Value = serde_json::from_slice(data).unwrap_or_default();
        let finish_reason = &event["choices"][0]["finish_reason"];
        if is_named_error || is_error(&event) {
            let redacted = redact(&String::from_utf8_lossy(data), self.secrets);
            let cause = match &event["choices"][0]["error"] {
                Value::Null => redacted.clone(),
                error => redact(&format!(r#"{{"error":{error}}}"#), self.secrets),
            };
            self.findings.error = Some(classify(None, &cause, None));
            return Some(redacted);
        }
        if finish_reason == "error" {
            self.findings.error = Some(classify(None, "the reply ended with an error", None));
        }
        self.findings.reached_output_limit |= finish_reason == "length"
            || event["delta"]["stop_reason"] == "max_tokens"
            || event["response"]["incomplete_details"]["reason"] == "max_output_tokens";
        if event["type"] == "response.output_item.done" && event["item"]["phase"] == "final_answer"
        {
            let parts = event["item"]["content"].as_array().into_iter().flatten();
            self.findings.final_answer =
                Some(parts.filter_map(|part| part["text"].as_str()).collect());
        }
        self.call_ids
            .complete(&mut event)
            .then(|| event.to_string())
    }
}

fn is_completion(body: &[u8]) -> bool {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    ["choices", "output", "content"]
        .iter()
        .any(|field| json[field].is_array())
}

fn is_error(event: &Value) -> bool {
    let is_set =
        |error: &Value| error.is_object() || error.as_str().is_some_and(|text| !text.is_empty());
    let errors = [
        &event["error"],
        &event["response"]["error"],
        &event["choices"][0]["error"],
        &event[0]["error"],
    ];
    event["type"] == "error" || event["object"] == "error" || errors.into_iter().any(is_set)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_found_and_redacted_wherever_the_reply_is_split() {
        let secrets = ["sk-secret-key".into()];
        for reply in [
            "data: {}\n\ndata: {\"error\":{\"message\":\"No sk-secret-key\"}}\n\n",
            "event: error\r\ndata: {\"message\":\"No sk-secret-key\"}\r\n\r\n",
            "event: error\nid: 7\ndata: No sk-secret-key\n\n",
            "{\n  \"error\": {\n    \"message\": \"No sk-secret-key\"\n  }\n}\n",
        ] {
            for at in 0..reply.len() {
                let mut screen = Screen::new(&secrets, false);
                let (first, early) = screen.pass(reply[..at].into(), false);
                let (second, late) = screen.pass(reply[at..].into(), true);
                assert_eq!(
                    [first, second].concat(),
                    reply.replace("sk-secret-key", "[redacted]").as_bytes()
                );
                assert!(
                    early
                        .error
                        .or(late.error)
                        .unwrap()
                        .message
                        .contains("No [redacted]")
                );
            }
        }
    }
}
