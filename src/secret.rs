//! Keys and tokens, and their removal from text that others wrote.

use std::collections::BTreeSet;

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE},
};
use regex::RegexBuilder;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, Serializer};
use ts_rs::TS;

use crate::text::present;

/// Shorter values, such as `1` or `true`, would match ordinary words.
const MIN_SECRET_BYTES: usize = 6;

/// Enough for tokens of several kilobytes. Past it, the whole text is withheld.
const MAX_PATTERN_BYTES: usize = 128 << 20;

/// A key, a token, or text that may hold one.
// `Debug` hides it. `Serialize` does not, since the caller and the runtime need its value.
#[derive(Clone, Debug, Deserialize, TS)]
#[ts(type = "string")]
pub struct Secret(SecretString);

impl Secret {
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    /// The trimmed text, unless it is missing or blank.
    pub fn present(secret: Option<&Self>) -> Option<&str> {
        present(secret.map(Self::expose))
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.expose())
    }
}

/// Replaces each secret, also where it is escaped for JSON, a URL or HTML, to any depth, or is in base64 or hex.
pub fn redact(text: &str, secrets: &[Secret]) -> String {
    let mut secrets: Vec<&str> = secrets.iter().map(Secret::expose).collect();
    secrets.retain(|secret| secret.len() >= MIN_SECRET_BYTES);
    // One secret can be part of another.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    if secrets.is_empty() {
        return text.into();
    }
    let patterns: Vec<String> = secrets
        .into_iter()
        .flat_map(|secret| encodings(secret.as_bytes()).chain([secret.to_owned()]))
        .map(|spelling| spelling.chars().map(any_escape_of).collect())
        .collect();
    match RegexBuilder::new(&patterns.join("|"))
        .size_limit(MAX_PATTERN_BYTES)
        .build()
    {
        Ok(pattern) => pattern.replace_all(text, "[redacted]").into(),
        Err(_) => "[redacted]".into(),
    }
}

/// In base64 the secret may start at any of three offsets. Each form leaves out the characters that depend on
/// its neighbours.
fn encodings(secret: &[u8]) -> impl Iterator<Item = String> {
    let in_base64 = (0..3).flat_map(|skipped| {
        let rest = &secret[skipped..];
        [STANDARD, URL_SAFE].map(|alphabet| alphabet.encode(&rest[..rest.len() / 3 * 3]))
    });
    let all = in_base64.chain([hex::encode(secret), hex::encode_upper(secret)]);
    all.filter(|encoded| encoded.len() >= MIN_SECRET_BYTES)
        .collect::<BTreeSet<_>>()
        .into_iter()
}

fn any_escape_of(character: char) -> String {
    let (plain, number) = (character.to_string(), u32::from(character));
    let in_url: String = plain
        .bytes()
        .map(|byte| format!("%(?:25)*{byte:02x}"))
        .collect();
    let (backslashes, entity) = match character.is_ascii_alphanumeric() {
        true => ("", ""),
        false => (r"\\*", "|[a-z]+;"),
    };
    let plus = if character == ' ' { r"|\+" } else { "" };
    format!(
        r"(?:{backslashes}{}|(?i-u:\\+u{number:04x}|{in_url}|&(?:amp;)*(?:#0*{number};|#x0*{number:x};{entity}){plus}))",
        regex::escape(&plain)
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_spelling_of_a_secret_is_left() {
        let key = "sk-A/b+c=d&e\"f_0123456789";
        let each =
            |escape: fn(u32) -> String| key.chars().map(|c| escape(c.into())).collect::<String>();
        let in_url =
            |text: &str| url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let nested = json!(json!({ "key": key }).to_string().replace('/', "\\/")).to_string();
        let spellings = [
            key.to_owned(),
            json!(nested).to_string(),
            in_url(&in_url(key)),
            key.replace('&', "&amp;amp;")
                .replace('"', "&quot;")
                .replace('/', "&#x2F;"),
            each(|number| format!("&#{number};")),
            each(|number| format!("\\\\u{number:04X}")),
            hex::encode(key),
        ];
        let in_base64 =
            ["", "Bearer ", "user:"].map(|before| STANDARD.encode(format!("{before}{key}")));
        for spelling in spellings.iter().chain(&in_base64) {
            let redacted = redact(&format!("Bad key {spelling}, sorry"), &[key.into()]);
            assert!(
                redacted.starts_with("Bad key ") && redacted.ends_with(", sorry"),
                "{redacted}"
            );
            assert!(
                redacted.contains("[redacted]") && redacted.len() < 56,
                "{redacted}"
            );
        }
    }

    #[test]
    fn a_long_token_leaves_the_rest_of_the_message() {
        let token = "eyJ0-_.9".repeat(256);
        assert_eq!(
            redact(&format!("No {token}!"), &[(&*token).into()]),
            "No [redacted]!"
        );
    }
}
