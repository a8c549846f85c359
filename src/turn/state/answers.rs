//! How the runtime's replies become the turn's assistant messages.

use std::mem;

use super::{Action, Ending, TurnState};
use crate::{
    error::{Code, Error},
    runtime::event::Answer,
    text::random_id,
    tools::SdkToolResult,
    turn::{
        message::{Assistant, Message, StopReason},
        outbox::TurnEvent,
        round::Round,
        sent_form::{SentCall, SentForm},
    },
};

impl TurnState {
    pub(super) fn on_answer(&mut self, event_id: String, mut chunk: Answer) {
        let final_answer = chunk.final_answer.take();
        let commentary = final_answer.and_then(|answer| self.draft.split_before(&answer));
        self.add_commentary(commentary);
        if !self.draft.add(chunk) {
            return;
        }
        self.retried = None;
        self.log.advance(event_id.clone());
        let (mut answer, calls) =
            mem::take(&mut self.draft).finish(event_id, &self.rules.tools, &mut self.call_ids);
        if let Some(earlier) = self.unfinished.take() {
            answer.text.insert_str(0, &earlier.text);
            answer.reasoning.insert_str(0, &earlier.reasoning);
            // The tokens stay those of the last call, which tell the size of the context.
            if let Some((usage, earlier)) = answer.usage.as_mut().zip(earlier.usage) {
                usage.credits = usage.plus(earlier).credits;
            }
        }
        if answer.stop_reason == Some(StopReason::Length) {
            // The runtime's log keeps the parts apart, with a prompt of its own between them.
            self.log.diverge();
            self.unfinished = Some(answer);
        } else {
            self.add_answer(answer, calls);
        }
    }

    /// At an output limit the runtime still requests the calls whose JSON is whole, and waits for their results.
    pub(super) fn refuse_cut_call(&mut self, request_id: String) {
        let output = SdkToolResult::failure(
            "The reply reached the output limit, so this call was not run. Make it again in a shorter reply.",
        );
        self.actions
            .push_back(Action::AnswerTool { request_id, output });
    }

    pub(super) fn on_model_call(&mut self) {
        self.close_empty_reply();
        if self.rules.caps_output {
            self.end_unfinished_answer();
        } else {
            self.restart_stream();
        }
    }

    /// The runtime sends no message for a reply that reached the output limit before any text.
    fn close_empty_reply(&mut self) {
        if self.draft.reached_output_limit() {
            self.on_answer(random_id(), Answer::default());
        }
    }

    pub(super) fn end_unfinished_answer(&mut self) {
        self.close_empty_reply();
        let Some(answer) = self.unfinished.take() else {
            return;
        };
        self.add_answer(answer, vec![]);
        // The proxy lets this session make no more calls.
        match (self.rules.caps_output, self.steering.is_empty()) {
            (true, true) => self.finish(),
            (true, false) => self.ending = Some(Ending::NeedsNewSession),
            (false, _) => {}
        }
    }

    pub(super) fn add_commentary(&mut self, text: Option<String>) {
        if let Some(text) = text {
            self.add_message(Message::Assistant(Assistant {
                id: random_id(),
                text,
                is_commentary: true,
                stop_reason: Some(StopReason::Stop),
                ..Assistant::default()
            }));
        }
    }

    fn add_answer(&mut self, mut answer: Assistant, calls: Vec<SentCall>) {
        if answer.reasoning.is_empty() {
            answer.reasoning = self.reasoning.take();
        } else if let Some(delta) = self.reasoning.settle(&answer.reasoning) {
            self.outbox.push(TurnEvent::Reasoning(delta));
        }
        if let Some(delta) = self.text.settle(&answer.text) {
            self.outbox.push(TurnEvent::Text(delta));
        }
        if self.round.is_some() {
            return self.fail(Error::new(
                Code::RuntimeFailed,
                "The Copilot runtime went on without the results of its tool calls.",
            ));
        }
        self.progress.text.clone_from(&answer.text);
        if calls.is_empty() {
            answer.stop_reason.get_or_insert(StopReason::Stop);
        } else {
            answer.stop_reason = Some(StopReason::ToolUse);
            let round = Round::new(&answer, calls.iter().map(|call| call.id.clone()).collect());
            if !round.has_shared_ids() {
                let key = SentForm::calls_key(&answer, &self.rules.compat_key);
                self.sent_forms.push(SentForm {
                    key,
                    text: String::new(),
                    calls,
                });
            }
            self.round = Some(round);
        }
        let counted = answer.usage.filter(|usage| usage.is_counted());
        let message = Message::Assistant(answer);
        self.context_tokens = counted.map_or_else(
            || self.context_tokens + message.tokens(),
            |usage| usage.total,
        );
        self.add_message(message);
    }
}
