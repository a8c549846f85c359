//! How the runtime sent a message, where the transcript does not tell. With it, a rebuilt session repeats the
//! earlier requests byte for byte, and the provider's cache still hits.

use serde::{Deserialize, Serialize};

use super::message::{Assistant, User};
use crate::text::{digest, to_json};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SentForm {
    /// A digest of the message as stored, so that a message which was edited since has no sent form.
    pub key: String,
    /// A user message with the runtime's additions, such as the time.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<SentCall>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SentCall {
    /// The provider's id, which may repeat an earlier round's.
    pub id: String,
    /// The model's own spelling, if that is not compact JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<String>,
}

impl SentForm {
    pub fn user_key(user: &User) -> String {
        digest(&to_json(&(&user.id, &user.text)), 32)
    }

    /// Includes the session's key, since another provider may refuse these ids.
    pub fn calls_key(answer: &Assistant, compat_key: &str) -> String {
        digest(&to_json(&(&answer.id, &answer.tool_calls, compat_key)), 32)
    }
}
