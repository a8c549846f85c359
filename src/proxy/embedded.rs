//! Errors that a provider reports inside a reply whose status was 200.

use bytes::{Bytes, BytesMut};
use memchr::memmem;
use serde_json::Value;

use crate::{
    error::Error,
    failure::classify,
    secret::{Secret, redact},
};

/// The piece with any error in it redacted, and that error. An error that is split between pieces is not seen.
pub fn screen(piece: BytesMut, secrets: &[Secret]) -> (Bytes, Option<Error>) {
    // Quotes in a model's text are escaped, so this matches little but the reply's own structure.
    if memmem::find(&piece, b"\"error\"").is_none() {
        return (piece.freeze(), None);
    }
    let events = piece[..]
        .split(|&byte| byte == b'\n')
        .filter_map(|line| line.strip_prefix(b"data:"));
    let Some(json) = events
        .chain([&piece[..]])
        .find(|json| serde_json::from_slice(json).is_ok_and(|event| is_error(&event)))
    else {
        return (piece.freeze(), None);
    };
    let redacted = redact(&String::from_utf8_lossy(json), secrets);
    let start = memmem::find(&piece, json).unwrap_or_default();
    let screened = [
        &piece[..start],
        redacted.as_bytes(),
        &piece[start + json.len()..],
    ]
    .concat();
    (screened.into(), Some(classify(None, &redacted, None)))
}

fn is_error(event: &Value) -> bool {
    let is_set =
        |error: &Value| error.is_object() || error.as_str().is_some_and(|text| !text.is_empty());
    event["type"] == "error" || is_set(&event["error"]) || is_set(&event["response"]["error"])
}
