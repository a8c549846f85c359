//! Runtime events and tool results in; events for the caller, tool runs and transcript messages out.

use std::{
    collections::{HashSet, VecDeque},
    mem,
    sync::Arc,
};

use serde::Serialize;
use ts_rs::TS;

use super::{
    classify,
    draft::{Draft, arguments_or_empty},
    log_position::LogPosition,
    message::{Assistant, Message, StopReason, Usage, User},
    outbox::{Outbox, Shown, TurnEvent},
    retries::Retries,
    round::Round,
    sent_form::SentForm,
};
use crate::{
    error::{Code, Error},
    failure::classify,
    runtime::event::{CallUsage, Event, Prompted, SessionFailure, ToolCompletion, ToolRequest},
    text::random_id,
    tokens::estimate,
    tools::{Schedule, SdkToolResult, ToolSet},
};

/// Work for the driver, in order.
#[derive(Debug, PartialEq)]
pub enum Action {
    AnswerTool {
        request_id: String,
        output: SdkToolResult,
    },
    /// A message for the transcript.
    Record(Message),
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

/// How one try ends.
#[derive(Debug, PartialEq)]
pub enum Ending {
    Completed,
    Failed(Error),
    /// The last round has its results, and this session must not make the next model call: the prompt would be too
    /// large, or the session holds the round or the steering messages wrongly.
    NeedsNewSession,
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
    pub usage: Usage,
    /// Tool calls that were handed to `execute`. At 0, a failed turn is safe to run again.
    tools_started: usize,
}

impl Progress {
    pub fn last_model(&self) -> Option<&str> {
        self.messages
            .iter()
            .rev()
            .find_map(|message| match message {
                Message::Assistant(answer) => answer.model.as_deref(),
                _ => None,
            })
    }
}

/// What stays the same for a whole turn.
#[derive(Debug, Default)]
pub struct TurnRules {
    pub tools: Arc<ToolSet>,
    pub retries: Retries,
    pub caps_output: bool,
    pub compat_key: String,
    pub prompt_key: String,
}

#[derive(Debug, Default, PartialEq)]
enum Phase {
    #[default]
    Sent,
    /// The session was told to go on without a prompt.
    Proceeding,
    Running,
    /// The caller has ended the turn early and the runtime has been told; its idle event is due.
    Finishing,
}

#[derive(Debug, Default)]
pub struct TurnState {
    rules: TurnRules,
    outbox: Outbox,
    progress: Progress,
    log: LogPosition,
    sent_forms: Vec<SentForm>,
    /// A hook has run, and so the turn may end without having begun.
    prompt_may_be_blocked: bool,
    phase: Phase,
    actions: VecDeque<Action>,
    ending: Option<Ending>,
    failure: Option<Error>,
    finish_wanted: bool,
    ends_after_round: bool,
    has_started: bool,
    text: Shown,
    reasoning: Shown,
    draft: Draft,
    /// An answer that reached the output limit, and that the next model call goes on with.
    unfinished: Option<Assistant>,
    /// The running model call's last failure, which the runtime is retrying.
    retried: Option<Error>,
    round: Option<Round>,
    call_ids: HashSet<String>,
    schedule: Schedule<ToolRun>,
    /// Sent and not yet taken: the runtime's marker, and the message.
    steering: Vec<(String, User)>,
    /// The size of the next model request: the provider's last count, and estimates for what came after it.
    context_tokens: u64,
    max_context_tokens: Option<u64>,
    chosen_model: Option<String>,
}

impl TurnState {
    pub fn new(rules: TurnRules) -> Self {
        Self {
            rules,
            ..Self::default()
        }
    }

    /// Starts a try, on a session of `context_tokens`. It sends the prompt unless it `proceeds` from the history.
    pub fn begin_try(
        &mut self,
        proceeds: bool,
        context_tokens: u64,
        max_context_tokens: Option<u64>,
    ) {
        self.phase = if proceeds {
            Phase::Proceeding
        } else {
            Phase::Sent
        };
        self.ending = None;
        self.failure = None;
        self.unfinished = None;
        self.retried = None;
        self.ends_after_round = false;
        self.log = LogPosition::Untouched;
        self.context_tokens = context_tokens;
        self.max_context_tokens = max_context_tokens;
        self.restart_stream();
    }

    pub fn handle(&mut self, event: Event) {
        match event {
            _ if self.ending.is_some() => {}
            Event::Idle => self.on_idle(),
            Event::Answered { .. } | Event::Prompted { .. } if self.phase == Phase::Finishing => {
                self.log.diverge()
            }
            _ if self.phase == Phase::Finishing => {}
            Event::Prompted { id, data } => self.on_prompted(id, data),
            Event::ModelCallBegan => {
                match self.phase {
                    Phase::Proceeding => self.start_running(),
                    _ => self.on_model_call(),
                }
                if self.phase == Phase::Running && self.ending.is_none() {
                    self.outbox.push(TurnEvent::ModelCallStarted);
                }
            }
            Event::MessageBegan(began) => {
                let commentary = self.draft.begin_phase(began.phase.as_deref());
                self.add_commentary(commentary);
            }
            Event::AutoResolved(auto) => self.chosen_model = Some(auto.chosen_model),
            Event::TextDelta(data) => {
                if !self.draft.holds(&data.delta_content)
                    && let Some(delta) = self.text.advance(&data.delta_content)
                {
                    self.outbox.push(TurnEvent::Text(delta));
                }
            }
            Event::ReasoningDelta(data) => {
                if let Some(delta) = self.reasoning.advance(&data.delta_content) {
                    self.outbox.push(TurnEvent::Reasoning(delta));
                }
            }
            Event::ArgumentsDelta(delta) => self.draft.add_arguments(delta),
            Event::Retrying => {
                if self.draft.has_set_commentary_apart() {
                    self.log.diverge();
                }
                self.restart_stream();
            }
            Event::Usage(call) => self.on_usage(&call),
            Event::Answered { id, data } => self.on_answer(id, data),
            Event::ToolRequested(request) => self.on_tool_request(request),
            Event::ToolCompleted { id, data } => self.on_tool_completion(id, data),
            Event::CallFailed(call) => {
                let error = call
                    .upstream_error
                    .clone()
                    .unwrap_or_else(|| classify::of_call(&call));
                match self
                    .rules
                    .retries
                    .is_left_to_runtime(&error, self.retried.as_ref())
                {
                    true => self.retried = Some(error),
                    false => {
                        self.retried = None;
                        self.fail(error);
                    }
                }
            }
            Event::Overflowed => self.fail(classify(None, "the prompt is too long", None)),
            Event::Failed(failure) => self.on_session_failure(&failure),
            Event::Unreadable(cause) => self.fail(Error::new(
                Code::RuntimeFailed,
                format!("The Copilot runtime sent an event that cannot be read ({cause})."),
            )),
            Event::RuntimeRequest(_) => {}
        }
    }

    fn start_running(&mut self) {
        self.phase = Phase::Running;
        if !mem::replace(&mut self.has_started, true) {
            self.outbox.push(TurnEvent::Started);
        }
        self.finish_if_wanted();
    }

    fn on_prompted(&mut self, event_id: String, prompted: Prompted) {
        self.end_unfinished_answer();
        if self.ending.is_some() {
            return;
        }
        self.log.advance(event_id);
        let is_steer =
            |(marker, _): &(String, User)| Some(marker) == prompted.client_turn_id.as_ref();
        let key = if self.phase == Phase::Sent {
            self.start_running();
            self.rules.prompt_key.clone()
        } else if let Some(at) = self.steering.iter().position(is_steer) {
            if at > 0 {
                // The runtime reorders messages that wait for the end of an answer.
                self.ending = Some(Ending::NeedsNewSession);
                return;
            }
            let (_, user) = self.steering.remove(at);
            let key = SentForm::user_key(&user);
            self.add_steer(user);
            key
        } else {
            return;
        };
        self.sent_forms
            .extend(prompted.transformed_content.map(|text| SentForm {
                key,
                text,
                calls: vec![],
            }));
    }

    fn add_steer(&mut self, user: User) {
        // The runtime reports a form of its own only if that differs.
        self.sent_forms.push(SentForm {
            key: SentForm::user_key(&user),
            text: user.for_model().into(),
            calls: vec![],
        });
        let message = Message::User(user);
        self.context_tokens += message.tokens();
        self.add_message(message);
    }

    fn on_usage(&mut self, call: &CallUsage) {
        let usage = Usage::of_call(call);
        self.draft.set_usage(usage, call.finish_reason.as_deref());
        self.add_usage(usage);
        if let Some(error) = classify::of_reply(call) {
            self.fail(error);
        }
    }

    /// Also for the model calls that summarized the conversation during this turn.
    pub fn add_usage(&mut self, usage: Usage) {
        self.progress.usage = self.progress.usage.plus(usage);
        self.outbox.push(TurnEvent::Usage { usage });
    }

    fn on_tool_request(&mut self, mut request: ToolRequest) {
        if self.unfinished.is_some() {
            return self.refuse_cut_call(request.request_id);
        }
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
        let call = round.call(position);
        request.tool_call_id.clone_from(&call.id);
        // Otherwise the request's own arguments count, since a hook may have changed them.
        request.arguments = if round.has_shared_ids() {
            call.arguments.clone()
        } else {
            arguments_or_empty(request.arguments)
        };
        match self
            .rules
            .tools
            .tools
            .iter()
            .find(|tool| tool.name == call.name)
        {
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

    /// Ends this try once the open calls have their results, so that it makes no further model call.
    pub fn end_after_round(&mut self) {
        self.ends_after_round = true;
    }

    fn answer_tool(&mut self, position: usize, request_id: String, output: SdkToolResult) {
        let Some(round) = &mut self.round else { return };
        self.context_tokens += estimate(&output.text_result_for_llm);
        round.set_output(position, output.clone());
        self.finish_wanted |= round.terminates() && self.steering.is_empty();
        if round.has_shared_ids() {
            self.log.diverge();
        }
        if self.ending.is_some() {
            return;
        }
        let is_too_large = self
            .max_context_tokens
            .is_some_and(|max| self.context_tokens > max);
        if round.is_answered() && self.finish_wanted {
            self.actions.push_back(Action::BlockModel);
        } else if round.is_answered()
            && (is_too_large || self.ends_after_round || round.has_shared_ids())
        {
            // The runtime would call the model as soon as it had this answer.
            self.ending = Some(Ending::NeedsNewSession);
            return;
        }
        self.actions
            .push_back(Action::AnswerTool { request_id, output });
    }

    fn on_tool_completion(&mut self, event_id: String, completion: ToolCompletion) {
        let Some(round) = &mut self.round else { return };
        self.log.advance(event_id.clone());
        let result = round.complete(event_id, completion);
        let is_complete = round.is_complete();
        if let Some(result) = result {
            self.record(Message::ToolResult(result));
        }
        if is_complete {
            self.close_round();
            self.finish_if_wanted();
        }
    }

    fn close_round(&mut self) {
        if let Some(mut round) = self.round.take() {
            for result in round.complete_rest() {
                self.record(Message::ToolResult(result));
            }
            self.progress
                .messages
                .extend(round.into_results().map(Message::ToolResult));
        }
    }

    fn add_message(&mut self, message: Message) {
        self.progress.messages.push(message.clone());
        self.record(message);
    }

    fn record(&mut self, message: Message) {
        self.outbox.push(TurnEvent::Message {
            message: message.clone(),
        });
        self.actions.push_back(Action::Record(message));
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
                return self.log.diverge();
            }
            // The runtime calls an empty answer an error. It need not be one: a tool may have sent the reply.
            if answer.text.is_empty() && failure.status_code.is_none() {
                return;
            }
        }
        if self.phase != Phase::Running {
            // No idle event follows if the prompt could not be logged.
            return self.fail(classify::of_session(failure));
        }
        // Idle follows, and until then the runtime may still be closing its tool calls.
        self.failure
            .get_or_insert_with(|| classify::of_session(failure));
    }

    fn on_idle(&mut self) {
        if let Some(error) = self.failure.take() {
            return self.fail(error);
        }
        self.end_unfinished_answer();
        if self.ending.is_some() {
            return;
        }
        match self.phase {
            Phase::Sent if self.prompt_may_be_blocked => self.ending = Some(Ending::Completed),
            // Left over from the turn before.
            Phase::Sent | Phase::Proceeding => {}
            // A steering message crossed the end of the turn, and the runtime is about to take it.
            Phase::Running if !self.steering.is_empty() => {}
            Phase::Running if self.round.is_some() => self.fail(Error::new(
                Code::RuntimeFailed,
                "The Copilot runtime ended the turn in the middle of its tool calls.",
            )),
            Phase::Running | Phase::Finishing => {
                if !self.steering.is_empty() {
                    self.log.diverge();
                }
                self.ending = Some(Ending::Completed);
            }
        }
    }

    /// A steering message has been handed to the runtime.
    pub fn steered(&mut self, marker: String, user: User) {
        self.steering.push((marker, user));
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
        if self.ending.is_none() {
            self.overrule(error);
        }
    }

    /// Fails with `error`, or with the failure whose retry the runtime is still waiting to make.
    pub fn stall(&mut self, error: Error) {
        let awaited = self
            .retried
            .clone()
            .filter(|retried| retried.code == Code::RateLimited);
        self.fail(awaited.unwrap_or(error));
    }

    pub fn overrule(&mut self, mut error: Error) {
        error.retryable &= self.retried.is_none();
        self.ending = Some(Ending::Failed(error));
    }

    fn restart_stream(&mut self) {
        let Assistant {
            text, reasoning, ..
        } = self.unfinished.clone().unwrap_or_default();
        if let Some(delta) = self.text.restart(&text) {
            self.outbox.push(TurnEvent::Text(delta));
        }
        if let Some(delta) = self.reasoning.restart(&reasoning) {
            self.outbox.push(TurnEvent::Reasoning(delta));
        }
        self.draft = Draft::default();
    }

    /// Whether sending the prompt again would repeat nothing but streamed text.
    pub fn is_repeatable(&self) -> bool {
        self.progress.messages.is_empty() && self.steering.is_empty()
    }

    /// Records all that another session needs to go on with the turn.
    pub fn hand_over(&mut self) {
        self.close_round();
        for (_, user) in mem::take(&mut self.steering) {
            self.add_steer(user);
        }
    }

    /// Records what an early end left open: a tool round, or text that the user has seen.
    pub fn settle(&mut self) {
        self.close_round();
        let text = self.text.take();
        if text.is_empty() {
            return;
        }
        // The runtime drops a cut message.
        self.log.diverge();
        let has_failed =
            matches!(&self.ending, Some(Ending::Failed(error)) if error.code != Code::Aborted);
        self.progress.text.clone_from(&text);
        let cut = Assistant {
            id: random_id(),
            text,
            reasoning: self.reasoning.take(),
            stop_reason: Some(if has_failed {
                StopReason::Error
            } else {
                StopReason::Aborted
            }),
            ..Assistant::default()
        };
        self.add_message(Message::Assistant(cut));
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

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn take_progress(&mut self) -> Progress {
        mem::take(&mut self.progress)
    }

    pub fn take_sent_forms(&mut self) -> Vec<SentForm> {
        mem::take(&mut self.sent_forms)
    }

    pub fn context_tokens(&self) -> u64 {
        self.context_tokens
    }

    /// The model that `auto` picked in this turn.
    pub fn chosen_model(&self) -> Option<&str> {
        self.chosen_model.as_deref()
    }

    pub fn next_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    pub fn is_finish_wanted(&self) -> bool {
        self.finish_wanted
    }

    pub fn is_steerable(&self) -> bool {
        self.phase == Phase::Running
            && self.ending.is_none()
            && self.failure.is_none()
            && !self.finish_wanted
    }

    pub fn running_tools(&self) -> usize {
        self.schedule.running()
    }
}

mod answers;
#[cfg(test)]
mod tests;
