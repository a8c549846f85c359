//! Events on their way to the caller. Order is kept, and only deltas are merged.

use std::mem;

use serde::Serialize;

use super::{Compaction, Message, Usage};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum TurnEvent {
    Started,
    Text(Delta),
    Reasoning(Delta),
    Message { message: Message },
    Usage { usage: Usage },
    CompactionStarted,
    CompactionEnded { compaction: Compaction },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Delta {
    pub delta: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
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

    /// Deltas may wait a moment for company; nothing else should.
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

    pub fn restart(&mut self) {
        self.covered = 0;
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
