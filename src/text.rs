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

/// Keeps both ends and says what is missing. The result weighs at most `limit`, so a second call changes nothing.
pub fn clip(text: &str, limit: usize, weight: impl Fn(char) -> usize) -> Cow<'_, str> {
    if text.chars().map(&weight).sum::<usize>() <= limit {
        return text.into();
    }
    let note = |bytes| format!("\n[{bytes} bytes left out to fit the context]\n");
    let half = limit.saturating_sub(note(text.len()).len()) / 2;
    let kept_bytes = |characters: &mut dyn Iterator<Item = char>| -> usize {
        let mut room = half;
        let fits = |&character: &char| {
            room.checked_sub(weight(character))
                .map(|left| room = left)
                .is_some()
        };
        characters.take_while(fits).map(char::len_utf8).sum()
    };
    let head = kept_bytes(&mut text.chars());
    let tail = text.len() - kept_bytes(&mut text.chars().rev());
    [&text[..head], &note(tail - head), &text[tail..]]
        .concat()
        .into()
}

/// The trimmed text, unless it is missing or blank.
pub fn present(text: Option<&(impl AsRef<str> + ?Sized)>) -> Option<&str> {
    Some(text?.as_ref().trim()).filter(|text| !text.is_empty())
}
