//! Keys and tokens, and their removal from text that others wrote.

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};
use ts_rs::TS;

use crate::text::present;

/// Shorter values, such as `1` or `true`, would match ordinary words.
const MIN_SECRET_BYTES: usize = 6;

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

/// Replaces each secret, also in its JSON and URL spellings.
pub fn redact(text: &str, secrets: &[Secret]) -> String {
    // JSON can spell a character in several ways; writing it again leaves one.
    let text = serde_json::from_str::<Value>(text)
        .map_or_else(|_| text.to_owned(), |json| json.to_string());
    let mut spellings: Vec<String> = secrets
        .iter()
        .map(Secret::expose)
        .filter(|secret| secret.len() >= MIN_SECRET_BYTES)
        .flat_map(|secret| {
            let quoted = json!(secret).to_string();
            let in_url = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            [
                secret.to_owned(),
                quoted[1..quoted.len() - 1].to_owned(),
                in_url,
            ]
        })
        .collect();
    // One secret can be part of another.
    spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
    spellings
        .iter()
        .fold(text, |text, spelling| text.replace(spelling, "[redacted]"))
}
