//! Runtime events and tool results in; events for the caller, tool runs and transcript groups out.

use std::{collections::VecDeque, mem, sync::Arc};

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use super::{
    Compaction, Message, Summary, TurnEvent, Usage, classify,
    log_position::LogPosition,
    message::{Assistant, StopReason, ToolCall},
    outbox::{Outbox, Shown},
    round::{Completion, Round},
};
use crate::{
    error::{Code, Error},
    runtime::event::{Answer, Event, SessionFailure, ToolCompletion, ToolRequest},
    text::random_id,
    tools::{Schedule, SdkToolResult, ToolSet},
};

/// Work for the driver, in order.
#[derive(Debug, PartialEq)]
pub enum Action {
    AnswerTool {
        request_id: String,
        output: SdkToolResult,
    },
    /// One atomic group for the transcript.
    Record(Vec<Message>),
    /// The steering message with this id is now in the conversation.
    Acknowledge(String),
    /// The turn is to end early, so the runtime must not reach the model again.
    BlockModel,
    Abort,
}

#[derive(Debug)]
pub struct ToolRun {
    /// The tool's place in the caller's list.
    pub index: usize,
    pub request: ToolRequest,
    position: usize,
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    Completed,
    Failed(Error),
}

/// What the turn has produced.
#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    /// The last assistant message's text.
    pub text: String,
    /// What followed the prompt, in order.
    pub messages: Vec<Message>,
    /// Summed over every model call.
    usage: Usage,
    /// Tool calls that were handed to `execute`. At 0, a failed turn is safe to run again.
    tools_started: usize,
}

#[derive(Debug, Default, PartialEq)]
enum Phase {
    #[default]
    Sent,
    Running,
    /// The caller has ended the turn early and the runtime has been told; its idle event is due.
    Finishing,
}

#[derive(Debug, Default)]
pub struct TurnState {
    outbox: Outbox,
    progress: Progress,
    log: LogPosition,
    summary: Option<Summary>,
    /// A hook has run, and so the turn may end without having begun.
    prompt_may_be_blocked: bool,
    tools: Arc<ToolSet>,
    /// A subscription has no proxy to tell the runtime that a retry is hopeless.
    ends_at_hopeless_call: bool,
    phase: Phase,
    actions: VecDeque<Action>,
    ending: Option<Ending>,
    failure: Option<Error>,
    finish_wanted: bool,
    last_message_id: String,
    text: Shown,
    reasoning: Shown,
    draft: Assistant,
    round: Option<Round>,
    schedule: Schedule<ToolRun>,
    /// Sent and not yet taken: the runtime's marker, and the message.
    steering: Vec<(String, Message)>,
    was_steered: bool,
    /// While a compaction runs, the id of the last message before it started.
    compacting_after: Option<String>,
}

impl TurnState {
    pub fn new(tools: Arc<ToolSet>, prompt_id: &str, ends_at_hopeless_call: bool) -> Self {
        Self {
            tools,
            ends_at_hopeless_call,
            last_message_id: prompt_id.into(),
            ..Self::default()
        }
    }

    pub fn handle(&mut self, event: Event) {
        match event {
            Event::CompactionStarted => {
                self.compacting_after = Some(self.last_message_id.clone());
                self.outbox.push(TurnEvent::CompactionStarted);
            }
            Event::CompactionEnded(report) => self.end_compaction(report.into()),
            _ if self.ending.is_some() => {}
            Event::Idle => self.on_idle(),
            Event::Answered { .. } | Event::Prompted { .. } if self.phase == Phase::Finishing => {
                self.log.diverge()
            }
            _ if self.phase == Phase::Finishing => {}
            Event::Prompted { id, data } => self.on_prompted(id, data.client_turn_id.as_deref()),
            Event::TextDelta(data) => {
                if let Some(delta) = self.text.advance(&data.delta_content) {
                    self.outbox.push(TurnEvent::Text(delta));
                }
            }
            Event::ReasoningDelta(data) => {
                if let Some(delta) = self.reasoning.advance(&data.delta_content) {
                    self.outbox.push(TurnEvent::Reasoning(delta));
                }
            }
            Event::Retrying => self.restart_stream(),
            Event::Usage(call) => {
                let usage = Usage::of_call(&call);
                self.progress.usage = self.progress.usage.plus(usage);
                self.draft.usage = Some(usage);
                self.draft.stop_reason =
                    (call.finish_reason.as_deref() == Some("length")).then_some(StopReason::Length);
                self.outbox.push(TurnEvent::Usage { usage });
            }
            Event::Answered { id, data } => self.on_answer(id, data),
            Event::ToolRequested(request) => self.on_tool_request(request),
            Event::ToolCompleted { id, data } => self.on_tool_completion(id, data),
            Event::CallFailed(call) => {
                if let Some(error) = classify::of_call(&call).filter(|_| self.ends_at_hopeless_call)
                {
                    self.fail(error);
                }
            }
            Event::Failed(failure) => self.on_session_failure(&failure),
            Event::Unreadable(cause) => {
                self.fail(Error::new(
                    Code::RuntimeFailed,
                    format!("The Copilot runtime sent an event that cannot be read ({cause})."),
                ));
            }
            Event::RuntimeRequest(_) => {}
        }
    }

    fn on_prompted(&mut self, event_id: String, marker: Option<&str>) {
        self.log.advance(event_id);
        if self.phase == Phase::Sent {
            self.phase = Phase::Running;
            self.outbox.push(TurnEvent::Started);
            self.finish_if_wanted();
        } else if let Some(at) = self
            .steering
            .iter()
            .position(|(sent, _)| Some(sent.as_str()) == marker)
        {
            let (_, message) = self.steering.remove(at);
            self.actions
                .push_back(Action::Acknowledge(message.id().into()));
            self.record(vec![message], 0);
        }
    }

    fn on_answer(&mut self, event_id: String, answer: Answer) {
        let draft = &mut self.draft;
        draft.text += &answer.content;
        draft.reasoning += answer.reasoning_text.as_deref().unwrap_or_default();
        draft
            .tool_calls
            .extend(answer.tool_requests.into_iter().map(|call| {
                ToolCall {
                    name: self
                        .tools
                        .find(&call.name)
                        .map_or(call.name, |tool| tool.name.clone()),
                    id: call.tool_call_id,
                    arguments: arguments_or_empty(call.arguments),
                }
            }));
        if answer.chunk_index.saturating_add(1) < answer.chunk_count {
            return;
        }
        self.log.advance(event_id.clone());
        let mut assistant = Assistant {
            id: event_id,
            model: answer.model,
            ..mem::take(draft)
        };
        if assistant.reasoning.is_empty() {
            assistant.reasoning = self.reasoning.take();
        } else if let Some(delta) = self.reasoning.settle(&assistant.reasoning) {
            self.outbox.push(TurnEvent::Reasoning(delta));
        }
        if let Some(delta) = self.text.settle(&assistant.text) {
            self.outbox.push(TurnEvent::Text(delta));
        }
        if self.round.is_some() {
            return self.fail(Error::new(
                Code::RuntimeFailed,
                "The Copilot runtime went on without the results of its tool calls.",
            ));
        }
        self.progress.text.clone_from(&assistant.text);
        if assistant.tool_calls.is_empty() {
            assistant.stop_reason.get_or_insert(StopReason::Stop);
            self.record(vec![Message::Assistant(assistant)], 0);
        } else {
            assistant.stop_reason = Some(StopReason::ToolUse);
            self.outbox.push(TurnEvent::Message {
                message: Message::Assistant(assistant.clone()),
            });
            self.round = Some(Round::new(assistant));
        }
    }

    fn on_tool_request(&mut self, mut request: ToolRequest) {
        let Some((position, round)) = self
            .round
            .as_mut()
            .and_then(|round| Some((round.claim(&request.tool_call_id)?, round)))
        else {
            // An answer could take the place of the first request's real result.
            return tracing::warn!(
                "Ignored a request for the tool {} that matches no open call",
                request.tool_name
            );
        };
        let mut tool = self.tools.find(&request.tool_name);
        if let Some(call) = round.shadowed_call(position) {
            tool = self.tools.tools.iter().find(|tool| tool.name == call.name);
            request.arguments = call.arguments.clone();
        }
        request.arguments = arguments_or_empty(request.arguments);
        match tool {
            Some(tool) => self.schedule.push(
                ToolRun {
                    index: tool.index,
                    request,
                    position,
                },
                tool.sequential,
            ),
            None => self.answer_tool(
                position,
                request.request_id,
                SdkToolResult::failure("No such tool is available."),
            ),
        }
    }

    /// The next tool that may run. From here on it counts as having run.
    pub fn start_tool(&mut self) -> Option<ToolRun> {
        let round = self.round.as_mut().filter(|_| self.ending.is_none())?;
        let run = self.schedule.start_next()?;
        round.start(run.position);
        self.progress.tools_started += 1;
        Some(run)
    }

    pub fn end_tool(&mut self, run: ToolRun, output: SdkToolResult) {
        self.schedule.finish();
        self.answer_tool(run.position, run.request.request_id, output);
    }

    fn answer_tool(&mut self, position: usize, request_id: String, output: SdkToolResult) {
        let Some(round) = &mut self.round else { return };
        round.set_output(position, output.clone());
        self.finish_wanted |= round.terminates() && self.steering.is_empty();
        if self.ending.is_none() {
            if self.finish_wanted && round.is_answered() {
                self.actions.push_back(Action::BlockModel);
            }
            self.actions
                .push_back(Action::AnswerTool { request_id, output });
        }
    }

    fn on_tool_completion(&mut self, event_id: String, data: ToolCompletion) {
        let Some(round) = &mut self.round else { return };
        self.log.advance(event_id.clone());
        let text = data
            .result
            .map(|result| result.content)
            .or(data.error.map(|error| error.message))
            .unwrap_or_default();
        round.complete(
            &data.tool_call_id,
            Completion {
                event_id,
                text,
                is_error: !data.success,
            },
        );
        if round.is_complete() {
            self.close_round();
            self.finish_if_wanted();
        }
    }

    fn close_round(&mut self) {
        if let Some(round) = self.round.take() {
            self.record(round.into_group(), 1);
        }
    }

    /// The caller has already been told of the first `announced` messages.
    fn record(&mut self, group: Vec<Message>, announced: usize) {
        for message in &group[announced..] {
            self.last_message_id = message.id().into();
            self.outbox.push(TurnEvent::Message {
                message: message.clone(),
            });
        }
        self.progress.messages.extend_from_slice(&group);
        self.actions.push_back(Action::Record(group));
    }

    fn on_session_failure(&mut self, failure: &SessionFailure) {
        if let Some(Message::Assistant(answer)) = self
            .progress
            .messages
            .last()
            .filter(|_| self.round.is_none())
        {
            if classify::is_about_log(failure) {
                // The answer stands; only the session cannot be used again.
                self.log.diverge();
                return;
            }
            // The runtime calls an empty answer an error. It need not be one: a tool may have sent the reply.
            if answer.text.is_empty() && failure.status_code.is_none() {
                return;
            }
        }
        // Idle follows, and until then the runtime may still be closing its tool calls.
        self.failure
            .get_or_insert_with(|| classify::of_session(failure));
    }

    fn on_idle(&mut self) {
        if let Some(error) = self.failure.take() {
            return self.fail(error);
        }
        match self.phase {
            Phase::Sent if self.prompt_may_be_blocked => self.ending = Some(Ending::Completed),
            // Left over from the turn before.
            Phase::Sent => {}
            // A steering message crossed the end of the turn, and the runtime is about to take it.
            Phase::Running if !self.steering.is_empty() => {}
            Phase::Running if self.round.is_some() => {
                self.fail(Error::new(
                    Code::RuntimeFailed,
                    "The Copilot runtime ended the turn in the middle of its tool calls.",
                ));
            }
            Phase::Running | Phase::Finishing => {
                if !self.steering.is_empty() {
                    self.log.diverge();
                }
                self.ending = Some(Ending::Completed);
            }
        }
    }

    pub fn end_compaction(&mut self, compaction: Compaction) {
        if let Some(through) = self.compacting_after.take() {
            self.summary = compaction
                .summary
                .clone()
                .map(|text| Summary { text, through })
                .or(self.summary.take());
            self.outbox.push(TurnEvent::CompactionEnded { compaction });
        }
    }

    /// A steering message has been handed to the runtime.
    pub fn steered(&mut self, marker: String, message: Message) {
        self.was_steered = true;
        self.steering.push((marker, message));
    }

    /// Ends the turn as a success, once the open tool calls have their results.
    pub fn finish(&mut self) {
        self.finish_wanted = true;
        self.finish_if_wanted();
    }

    fn finish_if_wanted(&mut self) {
        if self.finish_wanted
            && self.phase == Phase::Running
            && self.round.is_none()
            && self.ending.is_none()
        {
            self.phase = Phase::Finishing;
            self.actions.extend([Action::BlockModel, Action::Abort]);
        }
    }

    /// The first cause stands.
    pub fn fail(&mut self, error: Error) {
        self.ending.get_or_insert(Ending::Failed(error));
    }

    pub fn overrule(&mut self, error: Error) {
        self.ending = Some(Ending::Failed(error));
    }

    fn restart_stream(&mut self) {
        self.text.restart();
        self.reasoning.restart();
    }

    /// Readies the turn to be sent again, unless that could repeat anything but streamed text.
    pub fn rewind(&mut self) -> bool {
        if self.round.is_some() || self.was_steered || !self.progress.messages.is_empty() {
            return false;
        }
        self.restart_stream();
        self.end_compaction(Compaction::skipped("The runtime was lost."));
        self.phase = Phase::Sent;
        self.ending = None;
        self.failure = None;
        self.log = LogPosition::Untouched;
        self.draft = Assistant::default();
        true
    }

    /// Records what an early end left open: a tool round, or text that the user has seen.
    pub fn settle(&mut self) {
        self.close_round();
        let stop_reason = match &self.ending {
            Some(Ending::Failed(error)) => {
                self.log.diverge();
                if error.code == Code::Aborted {
                    StopReason::Aborted
                } else {
                    StopReason::Error
                }
            }
            _ => StopReason::Aborted,
        };
        let text = self.text.take();
        if !text.is_empty() {
            // The runtime drops a cut message.
            self.log.diverge();
            self.progress.text.clone_from(&text);
            let cut = Assistant {
                id: random_id(),
                text,
                reasoning: self.reasoning.take(),
                stop_reason: Some(stop_reason),
                ..Assistant::default()
            };
            self.record(vec![Message::Assistant(cut)], 0);
        }
    }

    pub fn note_hook(&mut self) {
        self.prompt_may_be_blocked = true;
    }

    /// The last event of the runtime's log, if the turn completed and that log holds what the transcript does.
    pub fn matching_log_end(&self) -> Option<&str> {
        match (&self.ending, &self.log) {
            (Some(Ending::Completed), LogPosition::At(event_id)) => Some(event_id),
            _ => None,
        }
    }

    pub fn has_touched_log(&self) -> bool {
        self.log != LogPosition::Untouched
    }

    pub fn outbox(&self) -> &Outbox {
        &self.outbox
    }

    pub fn take_events(&mut self) -> Vec<TurnEvent> {
        self.outbox.take()
    }

    pub fn text(&self) -> &str {
        &self.progress.text
    }

    pub fn take_progress(&mut self) -> Progress {
        mem::take(&mut self.progress)
    }

    pub fn take_summary(&mut self) -> Option<Summary> {
        self.summary.take()
    }

    pub fn next_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    pub fn is_steerable(&self) -> bool {
        self.phase == Phase::Running
            && self.ending.is_none()
            && self.failure.is_none()
            && !self.finish_wanted
    }

    pub fn is_compacting(&self) -> bool {
        self.compacting_after.is_some()
    }

    pub fn running_tools(&self) -> usize {
        self.schedule.running()
    }

    pub fn last_message_id(&self) -> &str {
        &self.last_message_id
    }
}

fn arguments_or_empty(arguments: Value) -> Value {
    if arguments.is_null() {
        Value::Object(Default::default())
    } else {
        arguments
    }
}

#[cfg(test)]
mod tests;
