//! What is stored of a conversation beside its transcript. `docs/conversations.md` has the format.

use std::mem;

use serde::{Deserialize, Serialize};

use crate::{
    text::to_json,
    turn::{Message, Summary},
};

const FORMAT_VERSION: u32 = 1;

/// Names a session only while that session holds exactly what the transcript does. The fields are private, and
/// each method that changes one keeps this true.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ChatRecord {
    session: Option<MatchingSession>,
    summary: Option<Summary>,
    /// Groups that the transcript has not taken yet.
    pending: Vec<Vec<Message>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MatchingSession {
    pub id: String,
    #[serde(rename = "lineage")]
    pub compat_key: String,
    pub cursor: String,
    pub last_event_id: String,
    pub last_message_id: String,
}

#[derive(Serialize, Deserialize)]
struct Versioned<Record> {
    version: u32,
    #[serde(flatten)]
    record: Record,
}

impl ChatRecord {
    pub fn from_json(json: &[u8]) -> Option<Self> {
        let Versioned { version, record } = serde_json::from_slice(json).ok()?;
        (version == FORMAT_VERSION).then_some(record)
    }

    pub fn to_json(&self) -> String {
        to_json(&Versioned {
            version: FORMAT_VERSION,
            record: self,
        })
    }

    pub fn session(&self) -> Option<&MatchingSession> {
        self.session.as_ref()
    }

    pub fn names(&self, session_id: &str) -> bool {
        self.session()
            .is_some_and(|session| session.id == session_id)
    }

    /// Refused while writes are pending, since the session has them and the transcript does not.
    pub fn confirm_session(&mut self, session: MatchingSession) {
        self.session = self.pending.is_empty().then_some(session);
    }

    /// The next turn rebuilds.
    pub fn forget_session(&mut self) {
        self.session = None;
    }

    pub fn pending(&self) -> &[Vec<Message>] {
        &self.pending
    }

    pub fn take_pending(&mut self) -> Vec<Vec<Message>> {
        mem::take(&mut self.pending)
    }

    pub fn set_pending(&mut self, pending: Vec<Vec<Message>>) {
        if !pending.is_empty() {
            self.forget_session();
        }
        self.pending = pending;
    }

    pub fn summary(&self) -> Option<&Summary> {
        self.summary.as_ref()
    }

    pub fn set_summary(&mut self, summary: Summary) {
        self.summary = Some(summary);
    }
}
