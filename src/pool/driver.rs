//! Runs a turn's machine against the runtime, the caller and the clock. It never waits on one while the others could speak.

use std::{sync::Arc, time::Duration};

use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until, timeout};

use super::{
    attached::{Attached, CLOSE_PATIENCE},
    control::{ABORT_GRACE, Control},
    mirror::Mirror,
    request::Plan,
    store::Tenure,
};
use crate::{
    error::{Code, Error, Result},
    host::{Call, Host},
    proxy::Armed,
    runtime::{
        Subscription,
        event::{Event, Inquiry},
        session::{Session, UserInput},
    },
    tools::{ToolOutput, ToolReturn},
    turn::{Action, Compaction, Ending, Machine, ToolRun, inquiry},
};

/// The first delta goes at once; those that follow within this time go together.
const DELTA_INTERVAL: Duration = Duration::from_millis(8);
pub const COMPACTION_LIMIT: Duration = Duration::from_secs(600);

enum Done {
    Called(Result<()>),
    Delivered,
    Tool(ToolRun, Result<ToolReturn>),
    Inquiry,
}

pub struct Driver<'a> {
    pub machine: &'a mut Machine,
    plan: &'a Plan,
    host: &'a Host,
    control: &'a Control,
    mirror: Option<&'a Mirror>,
    inactivity: Duration,
    session: Session,
    subscription: Subscription,
    armed: Option<Armed>,
    /// The history that went before the prompt, which hooks must not see or replace.
    carried: Option<Arc<str>>,
    tasks: FuturesUnordered<BoxFuture<'static, Done>>,
    unanswered_calls: usize,
    open_inquiries: usize,
    delivering: bool,
    next_delta_at: Instant,
    last_progress: Instant,
}

/// What of a turn must outlive it while the runtime compacts in the background.
pub struct Afterlife {
    pub subscription: Subscription,
    pub _armed: Option<Armed>,
}

pub struct Surroundings<'a> {
    pub plan: &'a Plan,
    pub host: &'a Host,
    pub control: &'a Control,
    /// Absent for a one-off session.
    pub tenure: Option<&'a Arc<Tenure>>,
    pub inactivity: Duration,
}

impl<'a> Driver<'a> {
    pub fn new(
        around: &Surroundings<'a>,
        attached: &Attached,
        machine: &'a mut Machine,
        mirror: Option<&'a Mirror>,
    ) -> Result<Self> {
        let Surroundings {
            plan,
            host,
            control,
            inactivity,
            ..
        } = *around;
        let session = attached.session.clone();
        Ok(Self {
            subscription: session.runtime.subscribe(&session.id)?,
            armed: attached.route.as_ref().map(|route| route.arm()),
            tasks: FuturesUnordered::new(),
            carried: None,
            unanswered_calls: 0,
            open_inquiries: 0,
            delivering: false,
            next_delta_at: Instant::now(),
            last_progress: Instant::now(),
            machine,
            plan,
            host,
            control,
            mirror,
            inactivity,
            session,
        })
    }

    /// Sends the prompt, and returns when the machine has an ending and nothing of the turn is running.
    pub async fn run(&mut self, input: &UserInput, carried: Option<&str>) {
        self.carried = carried.map(Arc::from);
        self.await_call(self.session.send(input, carried).boxed());
        let mut alarm = std::pin::pin!(sleep_until(self.deadline()));
        while self.machine.ending().is_none() {
            let wake_at = self.wake_at();
            // Silence moves the deadline with every event; the alarm only ever needs to move closer.
            if wake_at < alarm.deadline() || alarm.is_elapsed() {
                alarm.as_mut().reset(wake_at);
            }
            tokio::select! {
                biased;
                () = self.control.cancel.cancelled() => self.step(|machine| machine.fail(aborted())),
                Some(done) = self.tasks.next() => self.on_done(done),
                () = self.control.changed.notified() => self.step(|_| {}),
                event = self.subscription.events.recv() => self.on_event(event),
                () = &mut alarm => self.on_alarm(),
            }
            self.act();
        }
        if matches!(self.machine.ending(), Some(Ending::Failed(_))) {
            self.stop_work().await;
        }
        // An abort that is still on its way must not meet the next turn.
        self.wait_while(CLOSE_PATIENCE, |driver| driver.unanswered_calls > 0)
            .await;
    }

    fn step(&mut self, step: impl FnOnce(&mut Machine)) {
        for send in self.control.step(self.machine, &self.session, step) {
            self.await_call(send);
        }
    }

    fn await_call(&mut self, answer: BoxFuture<'static, Result<()>>) {
        self.unanswered_calls += 1;
        self.tasks.push(answer.map(Done::Called).boxed());
    }

    fn on_event(&mut self, event: Option<Event>) {
        match event {
            Some(Event::Inquiry(inquiry)) => self.inquire(inquiry),
            Some(event) => self.step(|machine| machine.handle(event)),
            None => {
                let flooded = || {
                    Error::new(
                        Code::LimitExceeded,
                        "The Copilot runtime sent events faster than they could be read.",
                    )
                };
                let error = self.session.runtime.lost().unwrap_or_else(flooded);
                self.step(|machine| machine.fail(error));
            }
        }
    }

    fn on_done(&mut self, done: Done) {
        self.last_progress = Instant::now();
        match done {
            Done::Called(outcome) => {
                self.unanswered_calls -= 1;
                if let Err(error) = outcome {
                    self.step(|machine| machine.fail(error));
                }
            }
            Done::Delivered => self.delivering = false,
            Done::Inquiry => self.open_inquiries -= 1,
            Done::Tool(run, returned) => {
                let returned =
                    returned.unwrap_or_else(|thrown| ToolReturn::unreadable(&thrown.message));
                let output = ToolOutput::new(returned, self.plan.max_tool_text_bytes());
                self.step(|machine| machine.end_tool(run, output));
            }
        }
    }

    /// Tools and people may take as long as they like; the caller's signal bounds them.
    fn deadline(&self) -> Instant {
        let quiet_since = self.last_progress.max(self.subscription.last_heard());
        if self.machine.running_tools() + self.open_inquiries > 0 {
            Instant::now() + self.inactivity
        } else if self.machine.is_compacting() {
            quiet_since + self.inactivity.max(COMPACTION_LIMIT)
        } else {
            quiet_since + self.inactivity
        }
    }

    fn wake_at(&self) -> Instant {
        let holds_deltas = !self.delivering && !self.machine.outbox.is_empty();
        if holds_deltas {
            self.next_delta_at
        } else {
            self.deadline()
        }
    }

    fn on_alarm(&mut self) {
        if self.deadline() <= Instant::now() {
            let cause = if self.delivering {
                "`onEvent` did not return"
            } else {
                "the model and the runtime sent nothing"
            };
            let message = format!(
                "The turn timed out: {cause} for {} ms. Try again, or raise `inactivityTimeoutMs` for a slow model.",
                self.inactivity.as_millis()
            );
            self.step(|machine| machine.fail(Error::new(Code::Stalled, message)));
        }
    }

    fn act(&mut self) {
        while let Some(action) = self.machine.next_action() {
            match action {
                Action::AnswerTool { request_id, output } => {
                    self.session
                        .runtime
                        .answer_tool(&self.session.id, &request_id, &output)
                }
                Action::Record(group) => self
                    .mirror
                    .into_iter()
                    .for_each(|mirror| mirror.record(group.clone())),
                Action::Acknowledge(message_id) => self.control.acknowledge(&message_id),
                Action::BlockModel => self.armed = None,
                Action::Abort => self.await_call(self.session.abort().boxed()),
            }
        }
        let is_due = self.machine.outbox.is_urgent() || self.next_delta_at <= Instant::now();
        if !self.delivering && is_due {
            self.deliver();
        }
        // The caller hears of a tool call before the tool runs.
        while !self.delivering
            && self.machine.outbox.is_empty()
            && !self.control.cancel.is_cancelled()
            && let Some(run) = self.machine.start_tool()
        {
            let call = Call::RunTool {
                index: run.index,
                call_id: &run.request.tool_call_id,
                arguments: &run.request.arguments,
            };
            let returned = self.host.call(&call);
            self.tasks
                .push(returned.map(|returned| Done::Tool(run, returned)).boxed());
        }
    }

    fn deliver(&mut self) {
        let only_deltas = !self.machine.outbox.is_urgent();
        let events = self.machine.outbox.take();
        if self.plan.request.has.events && !events.is_empty() {
            self.delivering = true;
            self.next_delta_at = Instant::now()
                + if only_deltas {
                    DELTA_INTERVAL
                } else {
                    Duration::ZERO
                };
            self.tasks.push(
                self.host
                    .call::<()>(&Call::Events { events: &events })
                    .map(|_| Done::Delivered)
                    .boxed(),
            );
        }
    }

    fn inquire(&mut self, inquiry: Inquiry) {
        let (host, Session { runtime, id, .. }) = (self.host, self.session.clone());
        let answered = match inquiry {
            Inquiry::Permission(request) if request.resolved_by_hook => return,
            Inquiry::Permission(request) => {
                let decided = host.call::<Value>(&Call::Permit {
                    request: &request.permission_request,
                });
                let answer = move |decided| {
                    runtime.answer_permission(
                        &id,
                        &request.request_id,
                        &inquiry::permission_decision(&decided),
                    )
                };
                decided
                    .map(move |decided| answer(or_default("The permission policy", decided)))
                    .boxed()
            }
            Inquiry::Question { rpc_id, question } => {
                let (typed, cancel) = (
                    host.call::<Option<String>>(&Call::Ask {
                        question: &question,
                    }),
                    self.control.cancel.clone(),
                );
                Box::pin(async move {
                    let typed = cancel
                        .run_until_cancelled(typed)
                        .await
                        .and_then(|typed| or_default("`onQuestion`", typed));
                    runtime.reply(
                        &rpc_id,
                        &inquiry::question_answer(&question, &typed.unwrap_or_default()),
                    );
                })
            }
            Inquiry::Hook { rpc_id, mut hook } => {
                self.machine.prompt_may_be_blocked = true;
                let hidden = self
                    .carried
                    .clone()
                    .filter(|carried| inquiry::hide_history(&mut hook.input, carried));
                let output = host.call_promptly::<Value>(&Call::Hook {
                    name: &hook.hook_type,
                    input: &hook.input,
                    session_id: &id,
                });
                output
                    .map(move |output| {
                        let output = inquiry::hook_output(
                            or_default("A native hook", output),
                            hidden.as_deref(),
                        );
                        runtime.reply(&rpc_id, &json!({ "output": output }))
                    })
                    .boxed()
            }
        };
        self.open_inquiries += 1;
        self.tasks.push(answered.map(|()| Done::Inquiry).boxed());
    }

    /// Stops the model call and the tools, and waits a moment for what the tools have to say.
    async fn stop_work(&mut self) {
        self.armed = None;
        if self.machine.running_tools() + self.open_inquiries > 0 {
            self.tasks.push(
                self.host
                    .call::<()>(&Call::Cancel)
                    .map(|_| Done::Called(Ok(())))
                    .boxed(),
            );
            self.unanswered_calls += 1;
        }
        self.wait_while(CLOSE_PATIENCE, |driver| driver.unanswered_calls > 0)
            .await;
        let abort = self.session.abort();
        self.wait_while(ABORT_GRACE, |driver| {
            driver.machine.running_tools() + driver.open_inquiries > 0
        })
        .await;
        _ = timeout(CLOSE_PATIENCE, abort).await;
        self.machine
            .end_compaction(Compaction::skipped("The turn ended first."));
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
            while self.delivering || !self.machine.outbox.is_empty() {
                if !self.delivering {
                    self.deliver();
                } else if let Some(done) = self.tasks.next().await {
                    self.on_done(done);
                }
            }
        };
        tokio::select! { _ = timeout(inactivity, flushed) => {}, () = control.impatience() => {} }
        if !self.machine.outbox.is_empty() {
            tracing::warn!("`onEvent` did not return in time, so it missed the turn's last events");
        }
    }

    pub fn into_afterlife(mut self) -> Option<Afterlife> {
        if self.machine.is_compacting() {
            return Some(Afterlife {
                subscription: self.subscription,
                _armed: self.armed,
            });
        }
        self.subscription.events.close();
        while let Ok(event) = self.subscription.events.try_recv() {
            self.session.runtime.refuse(&self.session.id, &event);
        }
        None
    }
}

pub fn aborted() -> Error {
    Error::new(Code::Aborted, "The call was aborted.")
}

fn or_default<T: Default>(who: &str, answer: Result<T>) -> T {
    answer
        .inspect_err(|error| tracing::warn!("{who} failed: {error}"))
        .unwrap_or_default()
}
