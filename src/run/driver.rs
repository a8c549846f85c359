//! Connects a turn's state to the runtime, the caller and the clock. One `select!` waits on all three, so a slow
//! callback holds up neither events nor an abort.

use std::time::Duration;

use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use serde_json::json;
use tokio::time::{Instant, sleep_until, timeout};

use super::{
    context::RunContext,
    control::{ABORT_GRACE, Control},
    spending::Spending,
};
use crate::{
    api::{TurnCallbacks, promptly},
    conversation::Conversation,
    error::{Code, Error, Result},
    pool::{Attached, CLOSE_PATIENCE},
    proxy::Armed,
    runtime::{
        Subscription,
        event::{Event, RuntimeRequest},
        session::{Session, UserInput},
    },
    tools::{ResultLimit, SdkToolResult, ToolReturn},
    turn::{Action, Ending, Message, ToolRun, TurnState, runtime_request},
};

/// The first delta goes at once; those that follow within this time go together.
const DELTA_INTERVAL: Duration = Duration::from_millis(8);

/// No timer of a running process is this late.
const PAUSE_SIGN: Duration = Duration::from_millis(500);

enum Done {
    Called(Result<()>),
    Delivered,
    Written(bool),
    Tool(ToolRun, Result<ToolReturn>),
    RuntimeRequest,
}

pub struct Driver<'a, 'c> {
    pub state: &'a mut TurnState,
    wants_events: bool,
    result_limit: ResultLimit,
    callbacks: &'a dyn TurnCallbacks,
    control: &'a Control,
    spending: Option<&'a Spending>,
    stops_at_cap: bool,
    conversation: &'a mut Conversation<'c>,
    inactivity: Duration,
    session: Session,
    subscription: Subscription,
    armed: Option<Armed>,
    unsettled_writes: usize,
    tasks: FuturesUnordered<BoxFuture<'static, Done>>,
    unanswered_calls: usize,
    open_requests: usize,
    delivering: bool,
    next_delta_at: Instant,
    last_progress: Instant,
}

/// Who hears of a turn, and can stop or steer it.
#[derive(Clone, Copy)]
pub struct Audience<'a> {
    pub callbacks: &'a dyn TurnCallbacks,
    pub control: &'a Control,
    pub wants_events: bool,
    pub inactivity: Duration,
    pub spending: Option<&'a Spending>,
    pub stops_at_cap: bool,
}

impl<'a> Audience<'a> {
    pub fn of(context: &'a RunContext) -> Self {
        Self {
            callbacks: &*context.callbacks.turn,
            control: &context.control,
            wants_events: context.plan.has.events,
            inactivity: context.inactivity(),
            spending: context.spending.as_ref(),
            stops_at_cap: true,
        }
    }
}

impl<'a, 'c> Driver<'a, 'c> {
    pub fn new(
        audience: Audience<'a>,
        conversation: &'a mut Conversation<'c>,
        state: &'a mut TurnState,
        result_limit: ResultLimit,
    ) -> Result<Self> {
        let session = conversation.session().session().clone();
        Ok(Self {
            subscription: session.runtime.subscribe(&session.id)?,
            armed: conversation.session().arm(),
            tasks: FuturesUnordered::new(),
            unsettled_writes: 0,
            unanswered_calls: 0,
            open_requests: 0,
            delivering: false,
            next_delta_at: Instant::now(),
            last_progress: Instant::now(),
            state,
            wants_events: audience.wants_events,
            result_limit,
            callbacks: audience.callbacks,
            control: audience.control,
            spending: audience.spending,
            stops_at_cap: audience.stops_at_cap,
            conversation,
            inactivity: audience.inactivity,
            session,
        })
    }

    /// Sends the prompt or, without one, goes on from the history. Returns when the try has an ending and nothing of
    /// it is running.
    pub async fn run(&mut self, prompt: Option<&UserInput>) {
        self.await_call(match prompt {
            Some(input) => self.session.send(input).boxed(),
            None => self.session.proceed().boxed(),
        });
        let mut alarm = std::pin::pin!(sleep_until(self.deadline()));
        while self.state.ending().is_none() {
            let wake_at = self.wake_at();
            // Each event moves the deadline later. The alarm is reset only to an earlier time, which saves timer work.
            if wake_at < alarm.deadline() || alarm.is_elapsed() {
                alarm.as_mut().reset(wake_at);
            }
            tokio::select! {
                biased;
                () = self.control.cancel.cancelled() => self.step(|state| state.fail(Error::aborted())),
                Some(done) = self.tasks.next() => self.on_done(done),
                () = self.control.changed.notified() => self.step(|_| {}),
                event = self.subscription.events.recv() => self.on_event(event),
                () = &mut alarm => self.on_alarm(alarm.deadline()),
            }
            self.act();
        }
        if self.state.ending() != Some(&Ending::Completed) {
            self.stop_work().await;
        }
        // An abort that the runtime has not answered yet could stop the next turn.
        self.wait_while(CLOSE_PATIENCE, |driver| driver.unanswered_calls > 0)
            .await;
    }

    fn step(&mut self, step: impl FnOnce(&mut TurnState)) {
        for send in self.control.step(self.state, &self.session, step) {
            self.await_call(send);
        }
    }

    fn await_call(&mut self, answer: BoxFuture<'static, Result<()>>) {
        self.unanswered_calls += 1;
        self.tasks.push(answer.map(Done::Called).boxed());
    }

    fn on_event(&mut self, event: Option<Event>) {
        match event {
            Some(Event::RuntimeRequest(request)) => self.ask_caller(request),
            Some(mut event) => {
                match &mut event {
                    Event::CallFailed(call) => {
                        call.upstream_error = self.session().upstream_failure()
                    }
                    Event::Answered { data, .. } => {
                        data.final_answer = self.session().take_final_answer()
                    }
                    Event::Usage(call) => {
                        if let Some((spending, billed)) = self.spending.zip(call.nano_credits()) {
                            spending.add(billed);
                        }
                    }
                    // Some calls wait for nothing of ours, such as the one after a call to an unknown tool.
                    Event::ModelCallBegan => {
                        if let Some(error) = self.reached_cap() {
                            self.step(|state| state.fail(error));
                        }
                    }
                    _ => {}
                }
                self.step(|state| state.handle(event));
            }
            None => {
                let flooded = || {
                    Error::new(
                        Code::LimitExceeded,
                        "The Copilot runtime sent events faster than they could be read.",
                    )
                };
                let error = self.session.runtime.lost().unwrap_or_else(flooded);
                self.step(|state| state.fail(error));
            }
        }
    }

    fn on_done(&mut self, done: Done) {
        self.last_progress = Instant::now();
        match done {
            Done::Called(outcome) => {
                self.unanswered_calls -= 1;
                if let Err(error) = outcome {
                    self.step(|state| state.fail(error));
                }
            }
            Done::Delivered => self.delivering = false,
            Done::Written(is_stored) => {
                self.unsettled_writes -= 1;
                if !is_stored {
                    self.conversation.save_unwritten();
                }
            }
            Done::RuntimeRequest => self.open_requests -= 1,
            Done::Tool(run, returned) => {
                let returned =
                    returned.unwrap_or_else(|thrown| ToolReturn::unreadable(&thrown.message));
                let output = SdkToolResult::new(returned, self.result_limit);
                if self.reached_cap().is_some() {
                    self.state.end_after_round();
                }
                self.step(|state| state.end_tool(run, output));
            }
        }
    }

    fn reached_cap(&self) -> Option<Error> {
        let goes_on = self.stops_at_cap && !self.state.is_finish_wanted();
        self.spending.filter(|_| goes_on)?.check().err()
    }

    /// Tools and people may take as long as they like; the caller's signal bounds them.
    fn deadline(&self) -> Instant {
        let quiet_since = self.last_progress.max(self.subscription.last_heard());
        if self.state.running_tools() + self.open_requests + self.unsettled_writes > 0 {
            Instant::now() + self.inactivity
        } else {
            quiet_since + self.inactivity
        }
    }

    fn wake_at(&self) -> Instant {
        let holds_deltas = !self.delivering && !self.state.outbox().is_empty();
        if holds_deltas {
            self.next_delta_at
        } else {
            self.deadline()
        }
    }

    fn on_alarm(&mut self, due: Instant) {
        // The process was paused, and the answer may be waiting unread.
        if due.elapsed() > PAUSE_SIGN {
            self.last_progress = Instant::now();
        }
        if let Some(held_at) = self.session().held_text_at() {
            self.last_progress = self.last_progress.max(held_at);
        }
        if self.deadline() <= Instant::now() {
            let cause = if self.delivering {
                "`onEvent` did not return"
            } else {
                "the model and the runtime sent nothing"
            };
            let message = format!(
                "The turn timed out: {cause} for {} ms. Try again, or raise `inactivityTimeoutMs` or the provider's `timeoutSeconds` for a slow model.",
                self.inactivity.as_millis()
            );
            let error = Error {
                retryable: !self.delivering,
                ..Error::new(Code::Stalled, message)
            };
            self.step(|state| state.stall(error));
        }
    }

    fn act(&mut self) {
        while let Some(action) = self.state.next_action() {
            match action {
                Action::AnswerTool { request_id, output } => {
                    let Session { runtime, id, .. } = &self.session;
                    self.await_call(runtime.answer_tool(id, &request_id, &output).boxed());
                }
                Action::Record(message) => self.record(message),
                Action::BlockModel => self.armed = None,
                Action::Abort => self.await_call(self.session.abort().boxed()),
            }
        }
        let is_due = self.state.outbox().is_urgent() || self.next_delta_at <= Instant::now();
        if !self.delivering && is_due {
            self.deliver();
        }
        // A tool runs only once its call is stored and the caller has heard of it.
        while !self.delivering
            && self.unsettled_writes == 0
            && self.state.outbox().is_empty()
            && !self.control.cancel.is_cancelled()
            && let Some(run) = self.state.start_tool()
        {
            let request = &run.request;
            let returned =
                self.callbacks
                    .run_tool(&run.index, &request.tool_call_id, &request.arguments);
            self.tasks
                .push(returned.map(|returned| Done::Tool(run, returned)).boxed());
        }
    }

    fn deliver(&mut self) {
        let only_deltas = !self.state.outbox().is_urgent();
        let events = self.state.take_events();
        if self.wants_events && !events.is_empty() {
            self.delivering = true;
            self.next_delta_at = Instant::now()
                + if only_deltas {
                    DELTA_INTERVAL
                } else {
                    Duration::ZERO
                };
            self.tasks.push(
                self.callbacks
                    .events(&events)
                    .map(|_| Done::Delivered)
                    .boxed(),
            );
        }
    }

    fn ask_caller(&mut self, request: RuntimeRequest) {
        let callbacks = self.callbacks;
        let Session { runtime, id, .. } = self.session.clone();
        let answered = match request {
            RuntimeRequest::Permission(request) if request.resolved_by_hook => return,
            RuntimeRequest::Permission(request) => {
                let decided = callbacks.permit(&request.permission_request);
                let answer = move |decided| {
                    runtime.answer_permission(
                        &id,
                        &request.request_id,
                        &runtime_request::permission_decision(&decided),
                    )
                };
                decided
                    .map(move |decided| answer(or_default("The permission policy", decided)))
                    .boxed()
            }
            RuntimeRequest::Question { rpc_id, question } => {
                let typed = callbacks.ask(&question);
                let cancel = self.control.cancel.clone();
                Box::pin(async move {
                    let typed = cancel
                        .run_until_cancelled(typed)
                        .await
                        .and_then(|typed| or_default("`onQuestion`", typed));
                    runtime.reply(
                        &rpc_id,
                        &runtime_request::question_answer(&question, &typed.unwrap_or_default()),
                    );
                })
            }
            RuntimeRequest::Hook { rpc_id, hook } => {
                self.state.note_hook();
                let output = promptly(callbacks.hook(&hook.hook_type, &hook.input, &id));
                output
                    .map(move |output| {
                        let output = or_default("A native hook", output);
                        runtime.reply(&rpc_id, &json!({ "output": output }))
                    })
                    .boxed()
            }
        };
        self.open_requests += 1;
        self.tasks
            .push(answered.map(|()| Done::RuntimeRequest).boxed());
    }

    /// Stops the model call and the tools, and gives the tools `ABORT_GRACE` to return.
    async fn stop_work(&mut self) {
        self.armed = None;
        if self.state.running_tools() + self.open_requests > 0 {
            self.tasks.push(
                self.callbacks
                    .cancel()
                    .map(|_| Done::Called(Ok(())))
                    .boxed(),
            );
            self.unanswered_calls += 1;
        }
        self.wait_while(CLOSE_PATIENCE, |driver| driver.unanswered_calls > 0)
            .await;
        let abort = self.session.abort();
        self.wait_while(ABORT_GRACE, |driver| {
            driver.state.running_tools() + driver.open_requests > 0
        })
        .await;
        _ = timeout(CLOSE_PATIENCE, abort).await;
    }

    async fn wait_while(&mut self, limit: Duration, condition: impl Fn(&Self) -> bool) {
        let waiting = async {
            while condition(self)
                && let Some(done) = self.tasks.next().await
            {
                self.on_done(done);
            }
        };
        _ = timeout(limit, waiting).await;
    }

    /// Lets the caller hear every event so far. It has the inactivity limit for that.
    pub async fn flush(&mut self) {
        let (control, inactivity) = (self.control, self.inactivity);
        let flushed = async {
            self.act();
            while self.delivering || !self.state.outbox().is_empty() {
                if !self.delivering {
                    self.deliver();
                } else if let Some(done) = self.tasks.next().await {
                    self.on_done(done);
                }
            }
        };
        tokio::select! { _ = timeout(inactivity, flushed) => {}, () = control.abort_grace() => {} }
        if !self.state.outbox().is_empty() {
            tracing::warn!("`onEvent` did not return in time, so it missed the turn's last events");
        }
    }

    fn record(&mut self, message: Message) {
        // Its sender may give up its right to store it as soon as it hears that the turn has it.
        let sender = self.control.take_receipt(message.id());
        let receipt = self.conversation.write(message);
        let written = tokio::spawn(async move {
            let is_stored = receipt.await.unwrap_or(false);
            sender.map(|sender| sender.send(()));
            is_stored
        });
        self.unsettled_writes += 1;
        self.tasks.push(
            written
                .map(|is_stored| Done::Written(is_stored.unwrap_or(false)))
                .boxed(),
        );
    }

    pub fn session(&self) -> &Attached {
        self.conversation.session()
    }
}

impl Drop for Driver<'_, '_> {
    fn drop(&mut self) {
        self.subscription.events.close();
        while let Ok(event) = self.subscription.events.try_recv() {
            self.session.runtime.refuse(&self.session.id, &event);
        }
    }
}

fn or_default<T: Default>(who: &str, answer: Result<T>) -> T {
    answer
        .inspect_err(|error| tracing::warn!("{who} failed: {error}"))
        .unwrap_or_default()
}
