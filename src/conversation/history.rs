//! The conversation as a model is sent it: each call with its result, and nothing that a provider would refuse.

use std::mem;

use crate::{
    tools::ResultLimit,
    turn::{Message, StopReason, ToolCall, ToolResult},
};

pub struct History {
    pub messages: Vec<Message>,
    /// It holds the turn's prompt and what followed it, so the session is to go on without a prompt.
    pub proceeds: bool,
    made_up: Vec<String>,
}

impl History {
    pub(super) fn new(stored: Vec<Message>, proceeds: bool, limit: ResultLimit) -> Self {
        let mut messages = vec![];
        let mut made_up = vec![];
        let mut stored = stored.into_iter().peekable();
        while let Some(message) = stored.next() {
            let answer = match message {
                Message::Assistant(answer) => answer,
                // Its call is gone.
                Message::ToolResult(_) => continue,
                other => {
                    messages.push(other);
                    continue;
                }
            };
            let following = std::iter::from_fn(|| {
                stored.next_if(|next| !matches!(next, Message::Assistant(_)))
            });
            let (mut results, mut others) = (vec![], vec![]);
            for message in following {
                match message {
                    Message::ToolResult(result) => results.push(result),
                    other => others.push(other),
                }
            }
            // Half an answer that failed is no answer. One that the user stopped is what they have read.
            let has_failed = answer.stop_reason == Some(StopReason::Error) && results.is_empty();
            if !has_failed && (!answer.text.trim().is_empty() || !answer.tool_calls.is_empty()) {
                let result_of = |(position, call): (usize, &ToolCall)| {
                    let found = results
                        .iter()
                        .position(|result| result.tool_call_id == call.id);
                    let mut result = found.map_or_else(
                        || ToolResult::interrupted(&answer.id, position, call),
                        |at| results.remove(at),
                    );
                    made_up.extend(found.is_none().then(|| result.id.clone()));
                    result.text = limit.apply(&result.text, !result.images.is_empty());
                    Message::ToolResult(result)
                };
                let paired: Vec<Message> = answer
                    .tool_calls
                    .iter()
                    .enumerate()
                    .map(result_of)
                    .collect();
                messages.push(Message::Assistant(answer));
                messages.extend(paired);
            }
            messages.extend(others);
        }
        Self {
            messages,
            proceeds,
            made_up,
        }
    }

    /// Returns whether it had any.
    pub fn remove_images(&mut self) -> bool {
        let mut had_any = false;
        for message in &mut self.messages {
            if message
                .images_mut()
                .is_some_and(|images| !mem::take(images).is_empty())
            {
                had_any = true;
                let note = "\n[An image was here, and cannot be shown.]";
                match message {
                    Message::User(user) => {
                        user.model_text = Some(user.for_model().to_owned() + note)
                    }
                    Message::ToolResult(result) => result.text += note,
                    _ => {}
                }
            }
        }
        had_any
    }

    /// The id of its last message that a transcript holds. The result of an interrupted call is made up here.
    pub fn last_stored_id(&self) -> &str {
        let mut ids = self.messages.iter().rev().map(Message::id);
        ids.find(|id| !self.made_up.iter().any(|other| other == id))
            .unwrap_or_default()
    }

    /// The size of a request that holds it. `fixed` is what the system message and the tools add.
    ///
    /// The provider's last count stands for all up to it, unless it is far from the estimate. It is then from before
    /// a compaction, or from a server that counts only part of a prompt.
    pub fn tokens(&self, fixed: u64) -> u64 {
        let (mut estimated, mut total) = (fixed, fixed);
        for message in &self.messages {
            let tokens = message.tokens();
            estimated += tokens;
            total += tokens;
            if let Message::Assistant(answer) = message
                && let Some(usage) = answer.usage
                && (estimated / 3..=estimated * 2).contains(&usage.total)
            {
                total = usage.total;
            }
        }
        total
    }

    /// Where to cut, so that at most `keep_tokens` follow: before a user message or, in one long turn, before a round.
    pub fn cut_point(&self, keep_tokens: u64) -> usize {
        let mut room = keep_tokens;
        let fits = |message: &&Message| {
            room.checked_sub(message.tokens())
                .map(|left| room = left)
                .is_some()
        };
        let earliest = self.messages.len() - self.messages.iter().rev().take_while(fits).count();
        let recent = &self.messages[earliest..];
        let first_user = recent
            .iter()
            .position(|message| matches!(message, Message::User(_)));
        let first_round = || {
            recent
                .iter()
                .position(|message| matches!(message, Message::Assistant(_)))
                .filter(|_| self.proceeds)
        };
        earliest + first_user.or_else(first_round).unwrap_or(recent.len())
    }
}
