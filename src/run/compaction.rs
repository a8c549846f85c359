//! Compaction outside a turn: on request, or left running by a turn that has ended.

use std::sync::Arc;

use tokio::time::timeout;

use super::{
    context::RunContext,
    driver::{BackgroundCompaction, COMPACTION_LIMIT, Driver},
    tries::{Attachment, Try, Work, until_ended},
};
use crate::{
    api::promptly,
    conversation::{Conversation, History},
    error::{Code, Error, Result},
    pool::Attached,
    runtime::{
        Subscription,
        event::Event,
        session::{Session, UserInput},
    },
    text::random_id,
    turn::{Compaction, Ending, Summary, TurnState},
};

const SUMMARY_REQUEST: &str = "Summarize the conversation above for an assistant that will continue it without the record. \
    Keep the user's goals, decisions, facts, names, numbers and open tasks. Reply with the summary alone.";

struct Requested<'a> {
    context: &'a RunContext,
    instructions: Option<&'a str>,
    /// The request for a summary, for a session that has no history of its own.
    input: &'a UserInput,
}

pub async fn run(context: &RunContext, instructions: Option<&str>) -> Result<Compaction> {
    if context.plan.files.is_none() {
        return Err(Error::new(
            Code::InvalidInput,
            "`sessionId` is missing. Name the conversation to compact.",
        ));
    }
    let slot = context.lock_session().await?;
    // An attached session keeps its tools and prompt, so that the next turn finds it as it was left.
    let settings = match slot.as_ref() {
        Some(attached) => attached.settings().clone(),
        None => context.plan.settings(Arc::default())?,
    };
    let mut conversation = context.open(slot).await?;
    let input = &UserInput {
        prompt: [SUMMARY_REQUEST, instructions.unwrap_or_default()].join("\n"),
        prompt_id: random_id(),
        images: vec![],
    };
    let mut work = Requested {
        context,
        instructions,
        input,
    };
    let outcome = until_ended(context, &mut conversation, &settings, input, &mut work).await;
    conversation.save().await;
    outcome
}

impl Work for Requested<'_> {
    type Output = Compaction;

    async fn try_on(
        &mut self,
        conversation: &mut Conversation<'_>,
        attachment: Attachment,
    ) -> Result<Try<Compaction>> {
        let (outcome, through) = match (&attachment.history, conversation.matches_through()) {
            (Some(history), _) => (
                self.summarize(conversation, history).await,
                history.last_message_id.clone(),
            ),
            (None, Some(through)) => (
                self.compact_in_place(conversation.session()).await,
                through.into(),
            ),
            (None, None) => return Ok(Try::Ended(Compaction::skipped("Nothing to compact."))),
        };
        match outcome {
            Ok(compaction) => {
                if let Some(text) = compaction.summary.clone() {
                    conversation.note_summary(Summary { text, through });
                }
                Ok(Try::Ended(compaction))
            }
            Err(error) => {
                let error = conversation.session().true_cause(error);
                conversation.distrust_session();
                // No tool can have run, so another try repeats nothing.
                if attachment.can_be_replaced(&error) {
                    Ok(Try::Again)
                } else {
                    Err(error)
                }
            }
        }
    }
}

impl Requested<'_> {
    async fn compact_in_place(&self, attached: &Attached) -> Result<Compaction> {
        let session = attached.session();
        let mut subscription = session.runtime.subscribe(&session.id)?;
        let _armed = attached.arm();
        let call = session.compact(self.instructions, COMPACTION_LIMIT);
        let compacted = async {
            tokio::pin!(call);
            tokio::select! {
                biased;
                Some(compaction) = next_report(session, &mut subscription) => call.await.map(|()| compaction),
                // An answer without an earlier report means no summary.
                answer = &mut call => answer.map(|()| Compaction::skipped("The runtime reported no summary.")),
            }
        };
        match self.context.control.unless_aborted(compacted).await {
            Err(error) if error.message.contains("Nothing to compact") => {
                Ok(Compaction::skipped("Nothing to compact."))
            }
            outcome => outcome,
        }
    }

    /// A new session has no history of its own to compact, so it is asked for a summary and then dropped.
    async fn summarize(
        &self,
        conversation: &Conversation<'_>,
        history: &History,
    ) -> Result<Compaction> {
        // The state knows no tools, so none can run.
        let mut state = TurnState::new(
            Arc::default(),
            &self.input.prompt_id,
            self.context.plan.is_subscription(),
        );
        Driver::new(self.context, conversation, &mut state)?
            .run(self.input, Some(&history.block))
            .await;
        match (state.ending(), state.text().trim()) {
            (Some(Ending::Failed(error)), _) => Err(error.clone()),
            (_, "") => Ok(Compaction::skipped("The model gave an empty summary.")),
            (_, summary) => Ok(Compaction {
                compacted: true,
                summary: Some(summary.into()),
                ..Compaction::default()
            }),
        }
    }
}

/// Keeps the conversation and the session's route until the compaction ends. The next turn waits behind it.
pub async fn await_background(
    context: &RunContext,
    conversation: &mut Conversation<'_>,
    state: &mut TurnState,
    mut compaction: BackgroundCompaction,
) {
    let mut report = None;
    if let Some(attached) = conversation.attached() {
        let reported = next_report(attached.session(), &mut compaction.subscription);
        let in_time = timeout(context.inactivity().min(COMPACTION_LIMIT), reported);
        if let Some(Ok(ended)) = context.control.cancel.run_until_cancelled(in_time).await {
            report = ended;
        }
    }
    drop(compaction);
    if report.is_none() {
        // Detaching ends it, and leaves the log as the turn left it.
        conversation.detach().await;
    }
    state.end_compaction(
        report.unwrap_or_else(|| Compaction::skipped("It did not finish in time.")),
    );
    if let Some(summary) = state.take_summary() {
        conversation.note_summary(summary);
    }
    conversation.save().await;
    // Not awaited, so that a slow observer does not hold up the next turn.
    tokio::spawn(promptly(
        context.callbacks.turn.events(&state.take_events()),
    ));
}

async fn next_report(session: &Session, subscription: &mut Subscription) -> Option<Compaction> {
    loop {
        match subscription.events.recv().await? {
            Event::CompactionEnded(report) => return Some(report.into()),
            other => session.runtime.refuse(&session.id, &other),
        }
    }
}
