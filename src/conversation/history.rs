//! The conversation as a model is sent it: each call with its result, and nothing that a provider would refuse.

use std::{collections::HashMap, mem};

use crate::{
    tools::ResultLimit,
    turn::{Message, StopReason, ToolCall, ToolResult},
};

pub struct History {
    pub messages: Vec<Message>,
    /// It holds the turn's prompt and what followed it, so the session is to go on without a prompt.
    pub proceeds: bool,
    /// Each message's place in the transcript, by id. The result of an interrupted call has none.
    places: HashMap<String, usize>,
}

impl History {
    pub(super) fn new(stored: Vec<Message>, proceeds: bool, limit: ResultLimit) -> Self {
        let mut messages = vec![];
        let ids = stored.iter().map(|message| message.id().to_owned());
        let places = ids.zip(0..).collect();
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
            places,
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

    fn place(&self, message: &Message) -> Option<usize> {
        self.places.get(message.id()).copied()
    }

    /// The id of the message that comes last in the transcript.
    pub fn last_stored_id(&self) -> &str {
        let last = self
            .messages
            .iter()
            .max_by_key(|message| self.place(message));
        last.map_or("", Message::id)
    }

    /// Removes the messages from `cut` on, and returns them as the transcript holds them.
    pub fn split_off(&mut self, cut: usize) -> Vec<Message> {
        let mut rest = self.messages.split_off(cut);
        rest.retain(|message| self.place(message).is_some());
        rest.sort_by_key(|message| self.place(message));
        rest
    }

    /// The size of a request that holds it. `fixed` is what the system message and the tools add.
    ///
    /// What the provider's count grew by between two answers stands for the messages between them, unless that is far
    /// from the estimate, as it is across a compaction. The count itself may include what a summary has replaced.
    pub fn tokens(&self, fixed: u64) -> u64 {
        let is_summarized = matches!(self.messages.first(), Some(Message::Summary { .. }));
        let mut last_count = (!is_summarized).then_some(0);
        let (mut settled, mut estimated) = (0, fixed);
        for message in &self.messages {
            estimated += message.tokens();
            if let Message::Assistant(answer) = message
                && let Some(usage) = answer.usage.filter(|usage| usage.is_counted())
            {
                let growth = last_count
                    .replace(usage.total)
                    .and_then(|last| usage.total.checked_sub(last))
                    .filter(|growth| (estimated / 3..=estimated * 2).contains(growth));
                settled += growth.unwrap_or(estimated);
                estimated = 0;
            }
        }
        settled + estimated
    }

    /// Where to cut, so that at most `keep_tokens` follow: before a user message or, in one long turn, between rounds.
    pub fn cut_point(&self, keep_tokens: u64) -> usize {
        let mut room = keep_tokens;
        let fits = |message: &&Message| {
            room.checked_sub(message.tokens())
                .map(|left| room = left)
                .is_some()
        };
        let end = self.messages.len();
        let earliest = end - self.messages.iter().rev().take_while(fits).count();
        // A transcript is cut in its own order, in which a user message may precede a result.
        let mut latest_place = None;
        let cuts: Vec<usize> = (0..end)
            .filter(|&at| {
                let place = self.place(&self.messages[at]);
                let is_in_order = place > latest_place;
                latest_place = latest_place.max(place);
                is_in_order && at >= earliest
            })
            .collect();
        let before_user = |&&at: &&usize| matches!(self.messages[at], Message::User(_));
        let between_rounds = |&&at: &&usize| {
            self.proceeds
                && matches!(
                    self.messages[..=at],
                    [.., Message::ToolResult(_), Message::Assistant(_)]
                )
        };
        let cut = cuts
            .iter()
            .find(before_user)
            .or_else(|| cuts.iter().find(between_rounds));
        cut.copied().unwrap_or(end)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use serde_json::json;

    use super::*;

    pub const NO_LIMIT: ResultLimit = ResultLimit {
        bytes: usize::MAX,
        chars: None,
    };

    /// One message for each word, which is its id. The first letter is its kind, and `r1` is the result of `c1`.
    pub fn messages(words: &str) -> Vec<Message> {
        let message = |id: &str| {
            let mut json = match id.split_at(1) {
                ("u", _) => json!({ "role": "user" }),
                ("s", _) => json!({ "role": "summary" }),
                ("c", call) => {
                    json!({ "role": "assistant", "toolCalls": [{ "id": call, "name": "pay" }] })
                }
                ("r", call) => {
                    json!({ "role": "toolResult", "toolCallId": call, "toolName": "pay", "isError": false })
                }
                _ => json!({ "role": "assistant" }),
            };
            (json["id"], json["text"]) = (id.into(), id.into());
            serde_json::from_value(json).unwrap()
        };
        words.split(' ').map(message).collect()
    }

    pub fn ids(messages: &[Message]) -> String {
        messages
            .iter()
            .map(Message::id)
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn each_cut_leaves_every_message_summarized_or_after_the_summary_in_the_transcript() {
        let stored = messages("u1 c1 u2 r1 a2 u3 c2 r2 c3 r3");
        for keep_tokens in 0..150 {
            let mut history = History::new(stored.clone(), true, NO_LIMIT);
            let kept = history.split_off(history.cut_point(keep_tokens));
            let through = stored
                .iter()
                .position(|message| message.id() == history.last_stored_id());
            assert_eq!(ids(&kept), ids(&stored[through.map_or(0, |at| at + 1)..]));
        }
    }

    #[test]
    fn a_count_from_before_a_summary_is_not_believed() {
        let tokens = |words| {
            let mut stored = messages(words);
            let usage = json!({ "input": 1799, "output": 1, "cacheRead": 0, "cacheWrite": 0, "total": 1800 });
            if let Some(Message::Assistant(answer)) = stored.last_mut() {
                answer.usage = serde_json::from_value(usage).unwrap();
            }
            History::new(stored, false, NO_LIMIT).tokens(1000)
        };
        assert_eq!(tokens("u1 a1"), 1800);
        assert!(tokens("s1 u1 a1") < 1100);
    }
}
