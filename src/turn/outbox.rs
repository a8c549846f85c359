//! Events on their way to the caller. Order is kept, and only deltas are merged.

use std::mem;

use serde::Serialize;
use ts_rs::TS;

use super::{Compaction, Message, Usage};

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum TurnEvent {
    /// The runtime has taken the prompt, so the turn can be steered.
    Started,
    /// A request goes to the model. `usage` follows once it has been answered.
    ModelCallStarted,
    Text(Delta),
    Reasoning(Delta),
    Message {
        /// A finished message. An assistant's comes before its tools run, and starts the text afresh.
        message: Message,
    },
    Usage {
        /// One model call's tokens.
        usage: Usage,
    },
    CompactionStarted,
    CompactionEnded {
        /// This is the only event that can follow the end of its turn.
        compaction: Compaction,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
/// More of the current message.
#[ts(rename = "TextDelta")]
pub struct Delta {
    pub delta: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    /// A retried stream differed from what was shown: `delta` is the whole new text.
    #[ts(type = "true", optional)]
    pub replace: bool,
}

#[derive(Debug, Default)]
pub struct Outbox {
    events: Vec<TurnEvent>,
    holds_more_than_deltas: bool,
}

impl Outbox {
    pub fn push(&mut self, event: TurnEvent) {
        match (self.events.last_mut(), event) {
            (Some(TurnEvent::Text(held)), TurnEvent::Text(next))
            | (Some(TurnEvent::Reasoning(held)), TurnEvent::Reasoning(next))
                if !next.replace =>
            {
                held.delta += &next.delta;
            }
            (_, event) => {
                self.holds_more_than_deltas |=
                    !matches!(event, TurnEvent::Text(_) | TurnEvent::Reasoning(_));
                self.events.push(event);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Only deltas may be held back, to be merged with later ones.
    pub fn is_urgent(&self) -> bool {
        self.holds_more_than_deltas
    }

    pub fn take(&mut self) -> Vec<TurnEvent> {
        mem::take(self).events
    }
}

/// One message's text or reasoning as the caller has seen it, so that a retried stream is not shown twice.
#[derive(Debug, Default)]
pub struct Shown {
    text: String,
    /// How much of `text` the current stream has covered.
    covered: usize,
}

impl Shown {
    /// What the caller must still be told, if anything.
    pub fn advance(&mut self, delta: &str) -> Option<Delta> {
        let (ahead, start) = (&self.text[self.covered..], self.covered);
        self.covered += delta.len();
        if ahead.starts_with(delta) {
            return None;
        }
        let news = delta.strip_prefix(ahead);
        self.text.replace_range(start.., delta);
        Some(Delta {
            delta: news.unwrap_or(&self.text).into(),
            replace: news.is_none(),
        })
    }

    /// The next stream is to follow `kept`.
    pub fn restart(&mut self, kept: &str) -> Option<Delta> {
        self.covered = 0;
        self.advance(kept)
    }

    /// Brings the caller to the message's final text, and starts the next message.
    pub fn settle(&mut self, whole: &str) -> Option<Delta> {
        let shown = self.take();
        let news = whole.strip_prefix(&shown);
        (shown != whole).then(|| Delta {
            delta: news.unwrap_or(whole).into(),
            replace: news.is_none(),
        })
    }

    pub fn take(&mut self) -> String {
        mem::take(self).text
    }
}
