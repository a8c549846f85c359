//! Reads a successful reply line by line as it passes, for errors in it and for what the runtime cannot take.

use std::sync::LazyLock;

use bytes::{Bytes, BytesMut};
use regex::bytes::Regex;
use serde_json::Value;

use super::call_ids::CallIds;
use crate::{
    error::Error,
    failure::classify,
    secret::{Secret, redact},
};

/// A longer line is passed on unread.
const MAX_LINE_BYTES: usize = 1 << 20;

/// Quotes in a model's text are escaped, so these match little but the reply's own structure.
static WORTH_PARSING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""error"|"tool_calls""#).expect("a valid pattern"));

pub struct Screen<'a> {
    secrets: &'a [Secret],
    /// The start of a line. The runtime could do nothing with it yet.
    held: BytesMut,
    call_ids: CallIds,
    error: Option<Error>,
}

impl<'a> Screen<'a> {
    pub fn new(secrets: &'a [Secret]) -> Self {
        Self {
            secrets,
            held: BytesMut::new(),
            call_ids: CallIds::default(),
            error: None,
        }
    }

    /// What may be passed on, now that `piece` has come.
    pub fn pass(&mut self, piece: BytesMut, is_last: bool) -> Bytes {
        let line_end = memchr::memrchr2(b'\n', b'\r', &piece).map(|at| self.held.len() + at + 1);
        self.held.unsplit(piece);
        let ready = match line_end {
            _ if is_last => self.held.split(),
            Some(end) => self.held.split_to(end),
            None if self.held.len() > MAX_LINE_BYTES => self.held.split(),
            None => return Bytes::new(),
        };
        if !WORTH_PARSING.is_match(&ready[..]) {
            return ready.freeze();
        }
        let mut passed = Vec::with_capacity(ready.len());
        for line in ready.split_inclusive(|&byte| byte == b'\n') {
            let json = line.strip_prefix(b"data:").unwrap_or(line).trim_ascii();
            match self.rewrite(json) {
                Some(event) => {
                    let end = line.trim_ascii_end().len();
                    passed.extend(
                        [&line[..end - json.len()], event.as_bytes(), &line[end..]].concat(),
                    );
                }
                None => passed.extend_from_slice(line),
            }
        }
        passed.into()
    }

    pub fn take_error(&mut self) -> Option<Error> {
        self.error.take()
    }

    fn rewrite(&mut self, json: &[u8]) -> Option<String> {
        WORTH_PARSING.find(json)?;
        let mut event: Value = serde_json::from_slice(json).ok()?;
        if is_error(&event) {
            let redacted = redact(&event.to_string(), self.secrets);
            self.error = Some(classify(None, &redacted, None));
            return Some(redacted);
        }
        self.call_ids
            .complete(&mut event)
            .then(|| event.to_string())
    }
}

fn is_error(event: &Value) -> bool {
    let is_set =
        |error: &Value| error.is_object() || error.as_str().is_some_and(|text| !text.is_empty());
    event["type"] == "error" || is_set(&event["error"]) || is_set(&event["response"]["error"])
}
