//! Where a history comes from: the transcript, the record's summary and unwritten messages, and the running turn.

use std::collections::HashSet;

use super::{
    history::History,
    record::{ChatRecord, Summary},
};
use crate::{
    tools::ResultLimit,
    turn::{Message, StopReason, User},
};

#[derive(Default)]
pub struct HistorySource {
    /// Read at most once in a turn.
    earlier: Option<Vec<Message>>,
    /// The running turn's messages. The transcript may leave some out, such as a prompt of the caller's own.
    of_turn: Vec<Message>,
    has_progress: bool,
}

impl HistorySource {
    pub fn is_loaded(&self) -> bool {
        self.earlier.is_some()
    }

    pub fn load(&mut self, mut stored: Vec<Message>, record: &ChatRecord) {
        for unwritten in record.unwritten() {
            let place = |before: &String| stored.iter().position(|message| message.id() == before);
            let at = unwritten
                .before
                .as_ref()
                .and_then(place)
                .unwrap_or(stored.len());
            stored.insert(at, unwritten.message.clone());
        }
        let mut seen: HashSet<String> = HashSet::new();
        if self.has_progress {
            seen.extend(self.of_turn.iter().map(|message| message.id().to_owned()));
        }
        stored.retain(|message| seen.insert(message.id().to_owned()));
        if let Some(summary) = record.summary() {
            apply_summary(&mut stored, summary);
        }
        self.earlier = Some(stored);
    }

    pub fn add_prompt(&mut self, prompt: &User) {
        let is_known = self
            .of_turn
            .iter()
            .chain(self.earlier.iter().flatten())
            .any(|message| message.id() == prompt.id);
        if !is_known && !self.has_progress {
            self.of_turn.push(Message::User(prompt.clone()));
        }
    }

    pub fn add(&mut self, message: Message) {
        self.has_progress = true;
        self.of_turn.push(message);
    }

    /// Leaves out the prompt if that is still to be sent.
    pub fn history(&mut self, prompt: Option<&User>, limit: ResultLimit) -> History {
        let messages = self.earlier.get_or_insert_default();
        let mut proceeds = self.has_progress;
        if let Some(prompt) = prompt.filter(|_| !self.has_progress) {
            self.of_turn.clear();
            proceeds = take_up_earlier_try(messages, prompt);
        }
        let all = messages.iter().chain(&self.of_turn).cloned().collect();
        History::new(all, proceeds, limit)
    }

    pub fn replace(&mut self, messages: Vec<Message>) {
        self.earlier = Some(messages);
        self.of_turn.clear();
    }
}

/// Returns true if an earlier try at this prompt got as far as tools, which must not run again. Otherwise it removes
/// the prompt, and the answers to it that were cut short.
fn take_up_earlier_try(messages: &mut Vec<Message>, prompt: &User) -> bool {
    let Some(at) = messages
        .iter()
        .rposition(|message| message.id() == prompt.id)
    else {
        return false;
    };
    let is_cut = |message: &Message| match message {
        Message::Assistant(answer) => {
            answer.tool_calls.is_empty()
                && matches!(
                    answer.stop_reason,
                    Some(StopReason::Aborted | StopReason::Error)
                )
        }
        _ => false,
    };
    while messages.pop_if(|last| is_cut(last)).is_some() {}
    let ends_in_round = match messages.last() {
        Some(Message::Assistant(answer)) => !answer.tool_calls.is_empty(),
        last => matches!(last, Some(Message::ToolResult(_))),
    };
    if ends_in_round {
        messages[at] = Message::User(prompt.clone());
    } else {
        messages.remove(at);
    }
    ends_in_round
}

/// A summary whose last message is no longer there tells of something that was removed, and is not used.
fn apply_summary(messages: &mut Vec<Message>, summary: &Summary) {
    let Some(last) = messages
        .iter()
        .rposition(|message| message.id() == summary.through)
    else {
        return;
    };
    let first_kept = if summary.is_complete {
        last + 1
    } else {
        messages[..=last]
            .iter()
            .rposition(|message| matches!(message, Message::User(_)))
            .unwrap_or(last)
    };
    messages.splice(..first_kept, [summary.to_message()]);
}
