//! Reads a successful reply as it passes, for errors in it and for what the runtime cannot take or does not tell.

use std::{mem, sync::LazyLock};

use bytes::{Bytes, BytesMut};
use regex::bytes::Regex;
use serde_json::Value;
use tokio::time::Instant;

use super::repair::{Calls, TextCalls};
use crate::{
    error::Error,
    failure::classify,
    secret::{Secret, redact},
    tools::OfferedNames,
};

/// A longer line, or a longer reply that is no event stream, is passed on unread.
const MAX_HELD_BYTES: usize = 1 << 20;

const EVENT_FIELDS: [&[u8]; 5] = [b"data:", b"event:", b"id:", b"retry:", b":"];
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Quotes in a model's text are escaped, so these match little but the reply's own structure.
static WORTH_PARSING: LazyLock<Regex> = LazyLock::new(|| {
    let endings = r"error|length|max_tokens|response\.incomplete|final_answer";
    let calls = "tool_calls|function_call|tool_use|input_json_delta";
    // Some servers put `"tool_calls":null` or `[]` in every text delta.
    let not_empty = r"\s*([^:\s]|:\s*([^n\[\s]|\[\s*[^\]\s]))";
    let pattern = format!(r#"(?-u)"({endings}|{calls})"{not_empty}|event: ?error"#);
    Regex::new(&pattern).expect("the pattern is valid")
});

#[derive(Default)]
pub struct Findings {
    /// When the model last wrote text that is held back, of which the runtime cannot tell.
    pub held_text_at: Option<Instant>,
    pub error: Option<Error>,
    pub reached_output_limit: bool,
    /// A Responses reply's answer, without the commentary before it.
    pub final_answer: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Events,
    Whole,
}

pub struct Screen<'a> {
    secrets: &'a [Secret],
    format: Option<Format>,
    /// Passes on nothing from an error on. Otherwise the error is passed on, redacted.
    stops_at_error: bool,
    /// The start of a line. The runtime could do nothing with it yet.
    held: BytesMut,
    /// Until then the reply may be an error's plain text that only looks like events.
    has_sent_json: bool,
    /// From an `event: error` line to the next blank one.
    is_in_error_event: bool,
    calls: Calls<'a>,
    text_calls: TextCalls<'a>,
    findings: Findings,
}

impl<'a> Screen<'a> {
    pub fn new(secrets: &'a [Secret], offered: &'a OfferedNames, stops_at_error: bool) -> Self {
        Self {
            secrets,
            format: None,
            stops_at_error,
            held: BytesMut::new(),
            has_sent_json: false,
            is_in_error_event: false,
            calls: Calls::new(offered),
            text_calls: TextCalls::new(offered),
            findings: Findings::default(),
        }
    }

    /// What may be passed on now that `piece` has come, and what was found in it.
    pub fn pass(&mut self, piece: BytesMut, is_last: bool) -> (Bytes, Findings) {
        let line_end = memchr::memrchr(b'\n', &piece).map(|at| self.held.len() + at + 1);
        self.held.unsplit(piece);
        self.format = self.format.or_else(|| self.guess_format(is_last));
        let is_events = self.format == Some(Format::Events);
        let ready = match line_end.filter(|_| is_events) {
            _ if is_last => self.held.split(),
            Some(end) => self.held.split_to(end),
            None if self.held.len() > MAX_HELD_BYTES => self.held.split(),
            None => BytesMut::new(),
        };
        let passed = match self.format {
            Some(Format::Events) => self.pass_events(ready),
            Some(Format::Whole) => self.pass_whole(ready, is_last),
            None => ready.freeze(),
        };
        (passed, mem::take(&mut self.findings))
    }

    /// By how the reply begins, since some servers name the wrong content type.
    fn guess_format(&self, is_last: bool) -> Option<Format> {
        let start = self
            .held
            .strip_prefix(BYTE_ORDER_MARK)
            .unwrap_or(&self.held);
        let start = start.trim_ascii_start();
        let first = start.first()?;
        let mut openings = EVENT_FIELDS.iter().chain([&BYTE_ORDER_MARK]);
        if EVENT_FIELDS.iter().any(|field| start.starts_with(field)) {
            Some(Format::Events)
        } else if !is_last && openings.any(|opening| opening.starts_with(start)) {
            None
        } else if b"{[".contains(first) || self.stops_at_error {
            // A pool always asks for events, so there a page or plain text is read whole too.
            Some(Format::Whole)
        } else {
            Some(Format::Events)
        }
    }

    fn pass_whole(&mut self, body: BytesMut, is_last: bool) -> Bytes {
        let is_no_answer = is_last && self.stops_at_error && !is_completion(&body);
        let rewritten = self.read(body.trim_ascii(), is_no_answer);
        match rewritten {
            _ if self.has_stopped() => Bytes::new(),
            Some(json) => replace_end(&body, body.trim_ascii(), &json).into(),
            None => body.freeze(),
        }
    }

    fn pass_events(&mut self, lines: BytesMut) -> Bytes {
        if self.has_sent_json && !self.is_in_error_event && !self.is_worth_parsing(&lines) {
            return lines.freeze();
        }
        let mut passed = Vec::with_capacity(lines.len());
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            let data = line.strip_prefix(b"data:").unwrap_or(line).trim_ascii();
            let rewritten = self.read_line(line, data);
            if self.has_stopped() {
                break;
            }
            match rewritten {
                Some(event) => passed.extend(replace_end(line, data, &event)),
                None => passed.extend_from_slice(line),
            }
        }
        passed.into()
    }

    fn has_stopped(&self) -> bool {
        self.stops_at_error && self.findings.error.is_some()
    }

    fn is_worth_parsing(&self, data: &[u8]) -> bool {
        WORTH_PARSING.is_match(data) || self.text_calls.must_read(data)
    }

    /// Returns what is to replace `data`, the end of `line`, if anything.
    fn read_line(&mut self, line: &[u8], data: &[u8]) -> Option<String> {
        self.has_sent_json |= line.starts_with(b"data:") && data.starts_with(b"{");
        let field = EVENT_FIELDS
            .into_iter()
            .find(|field| line.starts_with(field));
        let rewritten = match field {
            Some(name @ b"event:") => {
                self.is_in_error_event = line[name.len()..].trim_ascii() == b"error";
                None
            }
            None if data.is_empty() => {
                self.is_in_error_event = false;
                None
            }
            Some(b"data:") | None => self.read(data, self.is_in_error_event),
            Some(_) => None,
        };
        if rewritten.is_some() || self.has_sent_json || !self.may_hold_secret(data) {
            return rewritten;
        }
        Some(redact(str::from_utf8(data).ok()?, self.secrets))
    }

    /// Redacting compiles a pattern, which costs too much for the lines with which sound streams begin.
    fn may_hold_secret(&self, line: &[u8]) -> bool {
        let is_word = |byte: &u8| byte.is_ascii_lowercase() || b"._".contains(byte);
        let event_name = line.strip_prefix(b"event:").map(<[u8]>::trim_ascii);
        let fits = |secret: &Secret| secret.expose().len() <= line.len();
        !event_name.is_some_and(|name| name.iter().all(is_word)) && self.secrets.iter().any(fits)
    }

    /// Returns what is to replace `data`, if anything.
    fn read(&mut self, data: &[u8], is_known_error: bool) -> Option<String> {
        if data.is_empty() || !(is_known_error || self.is_worth_parsing(data)) {
            return None;
        }
        let mut event: Value = serde_json::from_slice(data).unwrap_or_default();
        let finish_reason = &event["choices"][0]["finish_reason"];
        if is_known_error || is_error(&event) {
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
        let is_changed = self.calls.repair(&mut event) | self.text_calls.promote(&mut event);
        if self.text_calls.holds_text() {
            self.findings.held_text_at = Some(Instant::now());
        }
        is_changed.then(|| event.to_string())
    }
}

/// `text` with `new` in place of `old`, which is the last of it but for white space.
fn replace_end(text: &[u8], old: &[u8], new: &str) -> Vec<u8> {
    let end = text.trim_ascii_end().len();
    [&text[..end - old.len()], new.as_bytes(), &text[end..]].concat()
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
mod tests;
