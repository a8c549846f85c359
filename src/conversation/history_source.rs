//! Where a history comes from: the transcript, the record's summary and unwritten messages, and the running turn.

use std::collections::HashSet;

use super::{
    history::History,
    record::{ChatRecord, Summary},
};
use crate::{
    runtime::session::UNNAMED,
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
    /// Whether the turn goes on from an earlier try's tool calls. Decided once, before any compaction.
    takes_up_earlier_try: Option<bool>,
    /// The ids of the messages that were still unwritten when the turn began.
    late_ids: HashSet<String>,
}

impl HistorySource {
    pub fn new(record: &ChatRecord) -> Self {
        let unwritten = record.unwritten().iter();
        Self {
            late_ids: unwritten.map(|late| late.message.id().into()).collect(),
            ..Self::default()
        }
    }

    pub fn is_loaded(&self) -> bool {
        self.earlier.is_some()
    }

    pub fn load(&mut self, mut stored: Vec<Message>, record: &ChatRecord) {
        for unwritten in record.unwritten() {
            let place = |before: &String| stored.iter().position(|message| message.id() == before);
            match unwritten.before.as_ref().and_then(place) {
                Some(at) => stored.insert(at, unwritten.message.clone()),
                None if unwritten.is_stored_late => {}
                None => stored.push(unwritten.message.clone()),
            }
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
        if !self.has_progress && self.takes_up_earlier_try != Some(true) {
            self.of_turn = vec![Message::User(prompt.clone())];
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
            proceeds = *self
                .takes_up_earlier_try
                .get_or_insert_with(|| take_up_earlier_try(messages, prompt, &self.late_ids));
        }
        let all = messages.iter().chain(&self.of_turn).cloned().collect();
        History::new(all, proceeds, limit)
    }

    pub fn replace(&mut self, messages: Vec<Message>) {
        self.earlier = Some(messages);
        self.of_turn.clear();
    }
}

/// Returns true if an earlier try at this prompt stopped among its tool calls, which must not run again. Removes the
/// answers that were cut short, and the prompt if no call followed it.
fn take_up_earlier_try(
    messages: &mut Vec<Message>,
    prompt: &User,
    late_ids: &HashSet<String>,
) -> bool {
    let Some(mut at) = messages
        .iter()
        .rposition(|message| matches!(message, Message::User(user) if user.id == prompt.id))
    else {
        // Without ids, a retry is known by its text.
        let is_retried = |last: &mut Message| {
            matches!(last, Message::User(user) if user.text == prompt.text
                && [&*user, prompt].iter().all(|user| user.id.starts_with(UNNAMED)))
        };
        while messages.pop_if(is_retried).is_some() {}
        return false;
    };
    // A caller may store the prompt before the turn, and so ahead of an earlier turn's pending writes.
    if !late_ids.contains(&prompt.id) {
        messages[at..].sort_by_key(|message| !late_ids.contains(message.id()));
        at += messages[at..]
            .iter()
            .take_while(|message| message.id() != prompt.id)
            .count();
    }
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
    let is_call = |message: &Message| matches!(message, Message::Assistant(answer) if !answer.tool_calls.is_empty());
    if !messages[at..].iter().any(is_call) {
        messages.remove(at);
        return false;
    }
    messages[at] = Message::User(prompt.clone());
    messages
        .last()
        .is_some_and(|last| is_call(last) || !matches!(last, Message::Assistant(_)))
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

#[cfg(test)]
mod tests {
    use super::{
        super::history::tests::{NO_LIMIT, ids, messages},
        *,
    };

    fn source(stored: &str, late: &[&str]) -> (HistorySource, User) {
        let mut source = HistorySource {
            late_ids: late.iter().map(|&id| id.into()).collect(),
            ..HistorySource::default()
        };
        source.load(messages(stored), &ChatRecord::default());
        (
            source,
            User {
                id: "uP".into(),
                ..User::default()
            },
        )
    }

    #[test]
    fn a_prompt_that_is_tried_again_never_follows_its_own_calls_alone() {
        for (stored, late, expected, proceeds) in [
            ("u1 a1 uP", &[][..], "u1 a1", false),
            ("uP c1 r1", &[], "uP c1 r1", true),
            ("uP c1 r1 u2", &[], "uP c1 r1 u2", true),
            ("uP c1 r1 a1", &[], "uP c1 r1 a1", false),
            ("u1 uP c1 r1", &["c1", "r1"], "u1 c1 r1", false),
            ("uP c1 r1", &["uP", "c1", "r1"], "uP c1 r1", true),
        ] {
            let (mut source, prompt) = source(stored, late);
            let history = source.history(Some(&prompt), NO_LIMIT);
            assert_eq!(
                (&*ids(&history.messages), history.proceeds),
                (expected, proceeds),
                "{stored}"
            );
        }
    }

    #[test]
    fn a_turn_that_was_taken_up_goes_on_after_its_prompt_is_summarized() {
        let (mut source, prompt) = source("uP c1 r1 c2 r2", &[]);
        source.history(Some(&prompt), NO_LIMIT);
        source.replace(messages("s1 c2 r2"));
        source.add_prompt(&prompt);
        let history = source.history(Some(&prompt), NO_LIMIT);
        assert_eq!(
            (&*ids(&history.messages), history.proceeds),
            ("s1 c2 r2", true)
        );
    }
}
