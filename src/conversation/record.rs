//! What is stored of a conversation beside its transcript. `docs/conversations.md` has the format.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use crate::{text::to_json, turn::Message};

const FORMAT_VERSION: u32 = 2;

/// Names a session only while that session holds exactly what the transcript does. The fields are private, and
/// each method that changes one keeps this true.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChatRecord {
    session: Option<MatchingSession>,
    summary: Option<Summary>,
    #[serde(default)]
    unwritten: Vec<Unwritten>,
    /// The model that `auto` last picked.
    chosen_model: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MatchingSession {
    pub id: String,
    #[serde(rename = "lineage")]
    pub compat_key: String,
    pub cursor: String,
    pub last_event_id: String,
    /// The size of its context.
    #[serde(default)]
    pub tokens: u64,
    /// What its history takes of the runtime's memory.
    #[serde(default)]
    pub history_bytes: u64,
    /// It has sent tool arguments in a spelling that its log does not keep, so a resume would change them.
    #[serde(default)]
    pub log_is_lossy: bool,
}

/// A summary that the transcript does not hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub text: String,
    /// The id of the last message that it stands for.
    pub through: String,
    /// False in version 1, whose summaries may leave out the turn that `through` is in.
    #[serde(default)]
    pub is_complete: bool,
}

impl Summary {
    /// It takes the id of its last message, so that a summary of this summary has the same `through`.
    pub fn to_message(&self) -> Message {
        Message::Summary {
            id: self.through.clone(),
            text: self.text.clone(),
        }
    }
}

/// A message that the transcript has not taken.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unwritten {
    pub message: Message,
    /// The transcript's own form of it.
    pub snapshot: Option<Value>,
    /// Set once the transcript has taken a later message, to that message's id.
    pub before: Option<String>,
    /// The transcript has taken it after all, but out of order, so this is kept for its place.
    #[serde(default)]
    pub is_stored_late: bool,
}

impl From<Message> for Unwritten {
    fn from(message: Message) -> Self {
        Self {
            message,
            snapshot: None,
            before: None,
            is_stored_late: false,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<Record> {
    version: u32,
    #[serde(flatten)]
    record: Record,
    /// Version 1's unwritten messages, in groups.
    #[serde(default, skip_serializing)]
    pending: Vec<Vec<Message>>,
}

impl ChatRecord {
    pub fn from_json(json: &[u8]) -> Option<Self> {
        let Versioned::<Self> {
            version,
            mut record,
            pending,
        } = serde_json::from_slice(json).ok()?;
        if version == 1 {
            // Such a session may hold the history as one block of text, cut to fit.
            record.session = None;
            record.unwritten = pending.into_iter().flatten().map(Unwritten::from).collect();
        }
        (version <= FORMAT_VERSION).then_some(record)
    }

    pub fn to_json(&self) -> String {
        to_json(&Versioned {
            version: FORMAT_VERSION,
            record: self,
            pending: vec![],
        })
    }

    pub fn session(&self) -> Option<&MatchingSession> {
        self.session.as_ref()
    }

    pub fn names(&self, session_id: &str) -> bool {
        self.session()
            .is_some_and(|session| session.id == session_id)
    }

    /// Refused while the transcript lacks the session's last messages.
    pub fn confirm_session(&mut self, session: MatchingSession) {
        self.session = (!self.is_behind()).then_some(session);
    }

    /// The next turn rebuilds.
    pub fn forget_session(&mut self) {
        self.session = None;
    }

    pub fn unwritten(&self) -> &[Unwritten] {
        &self.unwritten
    }

    pub fn is_behind(&self) -> bool {
        self.unwritten
            .iter()
            .any(|unwritten| unwritten.before.is_none())
    }

    pub fn set_unwritten(&mut self, unwritten: Vec<Unwritten>) {
        self.unwritten = unwritten;
        if self.is_behind() {
            self.forget_session();
        }
    }

    pub fn summary(&self) -> Option<&Summary> {
        self.summary.as_ref()
    }

    /// `None` if the transcript has taken the new summary. Either way the session still has the old messages.
    pub fn replace_summary(&mut self, summary: Option<Summary>) {
        self.summary = summary;
        self.forget_session();
    }

    pub fn chosen_model(&self) -> Option<&str> {
        self.chosen_model.as_deref()
    }

    pub fn set_chosen_model(&mut self, model_id: &str) {
        self.chosen_model = Some(model_id.into());
    }
}
