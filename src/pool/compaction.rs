//! Compaction outside a turn: on request, or left running by a turn that has ended.

use std::sync::Arc;

use futures_util::FutureExt;
use tokio::time::timeout;

use super::{
    Pool, abortable,
    attached::Attached,
    conversation::{Conversation, History},
    driver::{Afterlife, COMPACTION_LIMIT, Driver, Surroundings},
};
use crate::{
    error::{Code, Error, Result},
    host::Call,
    runtime::{
        Subscription,
        event::Event,
        session::{Session, UserInput},
    },
    text::random_id,
    turn::{Compaction, Ending, Machine, carry::Summary},
};

const SUMMARY_REQUEST: &str = "Summarize the conversation above for an assistant that will continue it without the record. \
    Keep the user's goals, decisions, facts, names, numbers and open tasks. Reply with the summary alone.";

pub async fn run(
    pool: &Pool,
    around: &Surroundings<'_>,
    slot: &mut Option<Attached>,
) -> Result<Compaction> {
    let plan = around.plan;
    if plan.address.is_none() {
        return Err(Error::new(
            Code::InvalidInput,
            "`sessionId` is missing. Name the conversation to compact.",
        ));
    }
    // An attached session keeps its tools and prompt, so that the next turn finds it as it was left.
    let settings = slot.as_ref().map_or_else(
        || plan.settings(Arc::default()),
        |attached| Ok(attached.settings.clone()),
    )?;
    let mut conversation = Conversation::open(pool, around, slot).await?;
    let prompt = [
        SUMMARY_REQUEST,
        plan.request.instructions.as_deref().unwrap_or_default(),
    ]
    .join("\n");
    let input = UserInput {
        prompt,
        prompt_id: random_id(),
        images: vec![],
    };

    let mut try_once = async || {
        let acquired = pool
            .acquire(
                &plan.identity,
                plan.request.incognito,
                &plan.request.machine,
            )
            .await?;
        let (_, history) = conversation
            .attach(&acquired.runtime, &settings, &input)
            .await?;
        let (compaction, through) = match (history, &conversation.binding.session) {
            (Some(history), _) => (
                summarize(around, conversation.session(), &input, &history).await,
                history.last_message_id,
            ),
            (None, Some(bound)) => (
                compact_in_place(around, conversation.session()).await,
                bound.last_message_id.clone(),
            ),
            (None, None) => return Ok(Compaction::skipped("Nothing to compact.")),
        };
        let compaction = compaction
            .map_err(|error| conversation.session().explain(error))
            .inspect_err(|_| conversation.binding.session = None)?;
        if let Some(text) = compaction.summary.clone() {
            conversation.binding.summary = Some(Summary { text, through });
        }
        Ok(compaction)
    };
    // No tool can have run, so a lost runtime or a dropped session is worth another try.
    let outcome = match try_once().await {
        Err::<_, Error>(error) if matches!(error.code, Code::RuntimeLost | Code::RuntimeFailed) => {
            try_once().await
        }
        outcome => outcome,
    };
    conversation.save().await;
    outcome
}

async fn compact_in_place(around: &Surroundings<'_>, attached: &Attached) -> Result<Compaction> {
    let session = &attached.session;
    let mut subscription = session.runtime.subscribe(&session.id)?;
    let _armed = attached.route.as_ref().map(|route| route.arm());
    let call = session.compact(
        around.plan.request.instructions.as_deref(),
        COMPACTION_LIMIT,
    );
    let compacted = async {
        tokio::pin!(call);
        tokio::select! {
            biased;
            Some(compaction) = next_report(session, &mut subscription) => call.await.map(|()| compaction),
            // The report comes before the answer, so there is none.
            answer = &mut call => answer.map(|()| Compaction::skipped("The runtime reported no summary.")),
        }
    };
    match abortable(around.control, compacted).await {
        Err(error) if error.message.contains("Nothing to compact") => {
            Ok(Compaction::skipped("Nothing to compact."))
        }
        outcome => outcome,
    }
}

/// A new session has no history of its own to compact, so it is asked for a summary and then dropped.
async fn summarize(
    around: &Surroundings<'_>,
    attached: &Attached,
    input: &UserInput,
    history: &History,
) -> Result<Compaction> {
    // The machine knows no tools, so none can run.
    let mut machine = Machine::new(
        Arc::default(),
        &input.prompt_id,
        around.plan.endpoint.is_none(),
    );
    Driver::new(around, attached, &mut machine, None)?
        .run(input, Some(&history.block))
        .await;
    match (machine.ending(), machine.progress.text.trim()) {
        (Some(Ending::Failed(error)), _) => Err(error.clone()),
        (_, "") => Ok(Compaction::skipped("The model gave an empty summary.")),
        (_, summary) => Ok(Compaction {
            compacted: true,
            summary: Some(summary.into()),
            ..Compaction::default()
        }),
    }
}

/// Keeps the conversation and the session's route until the compaction ends. The next turn waits behind it.
pub async fn await_background(
    around: &Surroundings<'_>,
    conversation: &mut Conversation<'_>,
    machine: &mut Machine,
    mut afterlife: Afterlife,
) {
    let mut report = None;
    if let Some(attached) = conversation.attached.as_ref() {
        let ended = timeout(
            around.inactivity.min(COMPACTION_LIMIT),
            next_report(&attached.session, &mut afterlife.subscription),
        );
        report = around
            .control
            .cancel
            .run_until_cancelled(ended.map(|ended| ended.ok().flatten()))
            .await
            .flatten();
    }
    drop(afterlife);
    if report.is_none() {
        // Detaching ends it, and leaves the log as the turn left it.
        conversation.let_go().await;
    }
    machine.end_compaction(
        report.unwrap_or_else(|| Compaction::skipped("It did not finish in time.")),
    );
    if let Some(summary) = machine.summary.take() {
        conversation.binding.summary = Some(summary);
    }
    conversation.save().await;
    // Not awaited: the observer is no reason to hold up the next turn.
    tokio::spawn(around.host.call_promptly::<()>(&Call::Events {
        events: &machine.outbox.take(),
    }));
}

async fn next_report(session: &Session, subscription: &mut Subscription) -> Option<Compaction> {
    loop {
        match subscription.events.recv().await? {
            Event::CompactionEnded(report) => return Some(report.into()),
            other => session.runtime.refuse(&session.id, &other),
        }
    }
}
