//! A turn from its place in the queue to its stored binding, with the retries that are safe.

use std::{
    mem,
    sync::{Arc, atomic::Ordering},
};

use serde::Serialize;

use super::{
    Pool, Reply,
    attached::Attached,
    compaction::await_background,
    conversation::{Conversation, Origin},
    driver::{Afterlife, Driver, Surroundings, aborted},
    mirror::Mirror,
    runtimes::Acquired,
};
use crate::{
    error::{Code, Error, Result},
    proxy::Route,
    runtime::session::{Settings, UserInput},
    tools::ToolSet,
    turn::{Ending, Machine, Message, Progress},
};

/// A runtime that dies this often in a row is being killed by the turn itself.
const MAX_TRIES: usize = 3;

#[derive(Debug, Serialize)]
pub struct TurnResult {
    #[serde(flatten)]
    progress: Progress,
    unwritten: usize,
    pub session: Origin,
}

#[derive(Debug, Serialize)]
pub struct TurnFailure {
    #[serde(flatten)]
    pub error: Error,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial: Option<Box<TurnResult>>,
}

impl From<Error> for TurnFailure {
    fn from(error: Error) -> Self {
        Self {
            error,
            partial: None,
        }
    }
}

struct Turn<'a> {
    pool: &'a Pool,
    around: &'a Surroundings<'a>,
    conversation: Conversation<'a>,
    input: &'a UserInput,
    settings: Settings,
    machine: Machine,
    /// Starts with the first send, so that a turn which never ran leaves no trace.
    mirror: Option<Mirror>,
    origin: Option<Origin>,
}

/// Replies as soon as the turn has ended. A background compaction may keep the conversation for longer.
pub async fn run<'a>(
    pool: &'a Pool,
    around: &'a Surroundings<'a>,
    slot: &'a mut Option<Attached>,
    input: &'a UserInput,
    tools: String,
    reply: &mut Reply<TurnResult>,
) -> Result<()> {
    let plan = around.plan;
    let settings = plan.settings(convert_tools(slot.as_ref(), tools)?)?;
    let conversation = Conversation::open(pool, around, slot).await?;
    let machine = Machine::new(
        settings.tools.clone(),
        &input.prompt_id,
        plan.endpoint.is_none(),
    );
    let mut turn = Turn {
        pool,
        around,
        conversation,
        input,
        settings,
        machine,
        mirror: None,
        origin: None,
    };

    let mut tries = 1;
    let outcome = loop {
        match turn.try_once(tries < MAX_TRIES).await {
            Ok(Try::Again) => {}
            Err(error) if error.code == Code::RuntimeLost && tries < MAX_TRIES => {}
            Ok(Try::Ended(afterlife)) => break Ok(afterlife),
            Err(error) => break Err(error),
        }
        tries += 1;
    };
    let (afterlife, failure) = match (outcome, turn.machine.ending()) {
        (Err(error), _) => (None, Some(error)),
        (Ok(afterlife), Some(Ending::Failed(error))) => (
            afterlife,
            Some(turn.conversation.session().explain(error.clone())),
        ),
        (Ok(afterlife), _) => (afterlife, None),
    };
    let outcome = match (failure, turn.account().await) {
        (None, Some(result)) => Ok(result),
        (failure, partial) => Err(TurnFailure {
            error: failure.unwrap_or_else(aborted),
            partial: partial.map(Box::new),
        }),
    };
    if turn.origin == Some(Origin::Attached) && turn.conversation.binding.session.is_some() {
        // A warm turn's binding has only moved on. Were it lost, that would cost a rebuild, so nobody waits for it.
        reply.send(outcome);
        tokio::task::yield_now().await;
        turn.conversation.save().await;
    } else {
        turn.conversation.save().await;
        reply.send(outcome);
    }
    if let Some((afterlife, _runtime)) = afterlife {
        await_background(around, &mut turn.conversation, &mut turn.machine, afterlife).await;
    }
    Ok(())
}

fn convert_tools(attached: Option<&Attached>, source: String) -> Result<Arc<ToolSet>> {
    if let Some(known) = attached
        .map(|attached| &attached.settings.tools)
        .filter(|known| known.source == source)
    {
        return Ok(known.clone());
    }
    let tools = ToolSet::convert(source)?;
    for dropped in &tools.dropped {
        tracing::warn!("Dropped the tool {:?}: {}", dropped.name, dropped.reason);
    }
    Ok(Arc::new(tools))
}

enum Try {
    Again,
    Ended(Option<(Afterlife, Acquired)>),
}

impl Turn<'_> {
    async fn try_once(&mut self, may_retry: bool) -> Result<Try> {
        let Surroundings { plan, control, .. } = *self.around;
        let acquired = self
            .pool
            .acquire(
                &plan.identity,
                plan.request.incognito,
                &plan.request.machine,
            )
            .await?;
        let (origin, history) = self
            .conversation
            .attach(&acquired.runtime, &self.settings, self.input)
            .await?;
        if control.cancel.is_cancelled() {
            return Err(aborted());
        }
        control.sent.store(true, Ordering::SeqCst);
        self.origin = Some(origin);
        let mirror = self.mirror.get_or_insert_with(|| {
            // The binding keeps its copy until the turn is stored, since a retry rebuilds from both.
            let mirror = Mirror::start(
                self.conversation.transcript.clone(),
                self.conversation.binding.pending.clone(),
            );
            mirror.record(vec![Message::User {
                id: self.input.prompt_id.clone(),
                text: self.input.prompt.clone(),
            }]);
            mirror
        });

        let mut driver = Driver::new(
            self.around,
            self.conversation.session(),
            &mut self.machine,
            Some(mirror),
        )?;
        driver
            .run(
                self.input,
                history.as_ref().map(|history| history.block.as_str()),
            )
            .await;
        // A session that the runtime has dropped as idle, or whose log is damaged, fails as the turn begins.
        let is_old = matches!(origin, Origin::Attached | Origin::Resumed);
        let (lost, spoilt) = match driver.machine.ending() {
            Some(Ending::Failed(error)) => (
                error.code == Code::RuntimeLost,
                is_old && error.code == Code::RuntimeFailed,
            ),
            _ => (false, false),
        };
        let has_prompt = lost || driver.machine.last_event_id.is_some();
        if may_retry && (lost || spoilt) && driver.machine.rewind() {
            driver.flush().await;
            drop(driver);
            tracing::info!("Sending the turn again, since no tool has run");
            if has_prompt {
                // Its log may hold the unanswered prompt.
                self.conversation.binding.session = None;
            }
            self.conversation.let_go().await;
            return Ok(Try::Again);
        }
        // The runtime takes a reply that is nothing but an error for an empty answer.
        if driver.machine.ending() == Some(&Ending::Completed)
            && driver.machine.progress.text.is_empty()
            && let Some(error) = self
                .conversation
                .session()
                .route
                .as_ref()
                .and_then(Route::take_failure)
        {
            driver.machine.overrule(error);
        }
        driver.machine.settle();
        driver.flush().await;
        Ok(Try::Ended(
            driver
                .into_afterlife()
                .map(|afterlife| (afterlife, acquired)),
        ))
    }

    /// Brings the binding up to date. Returns `None` if the prompt was never sent.
    async fn account(&mut self) -> Option<TurnResult> {
        let (conversation, control) = (&mut self.conversation, self.around.control);
        if let Some(mirror) = self.mirror.take() {
            conversation.binding.pending = mirror.finish(control.impatience()).await;
            conversation.binding.session = None;
            if let (Some(Ending::Completed), Some(last_event_id)) =
                (self.machine.ending(), &self.machine.last_event_id)
            {
                let binding = conversation.bind(last_event_id, self.machine.last_message_id());
                tokio::select! { () = binding => {}, () = control.impatience() => {} }
            }
        }
        let unwritten = conversation.binding.pending.iter().map(Vec::len).sum();
        if let Some(summary) = self.machine.summary.take() {
            conversation.binding.summary = Some(summary);
        }
        Some(TurnResult {
            progress: mem::take(&mut self.machine.progress),
            unwritten,
            session: self.origin?,
        })
    }
}
