//! Small pieces of text that several parts need.

use std::borrow::Cow;

use serde::Serialize;
use sha2::{Digest, Sha256};

/// The first `digits` hex digits of the SHA-256.
pub fn digest(text: &str, digits: usize) -> String {
    hex::encode(&Sha256::digest(text)[..digits / 2])
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our types have string keys and serialize without failing")
}

/// 128 bits that cannot be guessed, in hex.
pub fn random_id() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    hex::encode(bytes)
}

/// Keeps about `max_bytes`, from both ends, and says what is missing.
pub fn clip(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return text.into();
    }
    let head = text.floor_char_boundary(max_bytes / 2);
    let tail = text.ceil_char_boundary(text.len() - max_bytes / 2);
    let note = format!("\n[{} bytes left out to fit the context]\n", tail - head);
    [&text[..head], &note, &text[tail..]].concat().into()
}

/// The trimmed text, unless it is missing or blank.
pub fn present(text: Option<&(impl AsRef<str> + ?Sized)>) -> Option<&str> {
    Some(text?.as_ref().trim()).filter(|text| !text.is_empty())
}
