//! A turn, from its place in the queue to its stored record.

use std::sync::Arc;

use super::{
    compaction::await_background,
    context::{Reply, RunContext},
    driver::{BackgroundCompaction, Driver},
    tries::{Attachment, Try, Work, until_ended},
};
use crate::{
    api::{Failure, SessionOrigin, TurnResult},
    conversation::{Conversation, LogEnd},
    error::{Code, Error, Result},
    pool::{Acquired, Attached},
    runtime::session::UserInput,
    tools::{ToolDescription, ToolSet},
    turn::{Ending, Message, TurnState},
};

struct Turn<'a> {
    context: &'a RunContext,
    input: &'a UserInput,
    state: TurnState,
    /// Set once the prompt has been sent.
    origin: Option<SessionOrigin>,
}

/// Replies as soon as the turn has ended. A background compaction may keep the conversation for longer.
pub async fn run(
    context: &RunContext,
    input: &UserInput,
    tools: Vec<ToolDescription>,
    reply: &mut Reply<TurnResult>,
) -> Result<()> {
    let slot = context.lock_session().await?;
    let settings = context.plan.settings(convert_tools(slot.as_ref(), tools))?;
    let mut conversation = context.open(slot).await?;
    let state = TurnState::new(
        settings.tools.clone(),
        &input.prompt_id,
        context.plan.is_subscription(),
    );
    let mut turn = Turn {
        context,
        input,
        state,
        origin: None,
    };

    let ended = until_ended(context, &mut conversation, &settings, input, &mut turn).await;
    let (background, failure) = match (ended, turn.state.ending()) {
        (Err(error), _) => (None, Some(error)),
        (Ok(background), Some(Ending::Failed(error))) => (
            background,
            Some(conversation.session().true_cause(error.clone())),
        ),
        (Ok(background), _) => (background, None),
    };
    let outcome = match (failure, turn.finish(&mut conversation).await) {
        (None, Some(result)) => Ok(result),
        (failure, partial) => Err(Failure {
            error: failure.unwrap_or_else(Error::aborted),
            partial: partial.map(Box::new),
        }),
    };
    if turn.origin == Some(SessionOrigin::Attached) && conversation.matches_through().is_some() {
        // Only the record's position has changed. Losing that costs a rebuild, so the caller need not wait for it.
        reply.send(outcome);
        tokio::task::yield_now().await;
        conversation.save().await;
    } else {
        conversation.save().await;
        reply.send(outcome);
    }
    if let Some((compaction, _runtime)) = background {
        await_background(context, &mut conversation, &mut turn.state, compaction).await;
    }
    Ok(())
}

fn convert_tools(attached: Option<&Attached>, described: Vec<ToolDescription>) -> Arc<ToolSet> {
    let known = attached.map(|attached| &attached.settings().tools);
    if let Some(known) = known.filter(|known| known.is_conversion_of(&described)) {
        return known.clone();
    }
    let tools = ToolSet::convert(described);
    for dropped in &tools.dropped {
        tracing::warn!("Dropped the tool {:?}: {}", dropped.name, dropped.reason);
    }
    Arc::new(tools)
}

impl Work for Turn<'_> {
    type Output = Option<(BackgroundCompaction, Acquired)>;

    async fn try_on(
        &mut self,
        conversation: &mut Conversation<'_>,
        attachment: Attachment,
    ) -> Result<Try<Self::Output>> {
        self.context.control.mark_sent()?;
        self.origin = Some(attachment.origin);
        conversation.begin_turn(Message::User {
            id: self.input.prompt_id.clone(),
            text: self.input.prompt.clone(),
        });

        let mut driver = Driver::new(self.context, conversation, &mut self.state)?;
        let history = attachment.history.as_ref().map(|history| &*history.block);
        driver.run(self.input, history).await;
        if let Some(Ending::Failed(error)) = driver.state.ending()
            && attachment.can_be_replaced(error)
        {
            let log_may_hold_prompt =
                error.code == Code::RuntimeLost || driver.state.has_touched_log();
            if driver.state.rewind() {
                driver.flush().await;
                drop(driver);
                tracing::info!("Sending the turn again, since no tool has run");
                if log_may_hold_prompt {
                    conversation.distrust_session();
                }
                return Ok(Try::Again);
            }
        }
        // The runtime takes a reply that is nothing but an error for an empty answer.
        if driver.state.ending() == Some(&Ending::Completed)
            && driver.state.text().is_empty()
            && let Some(error) = conversation.session().take_upstream_failure()
        {
            driver.state.overrule(error);
        }
        driver.state.settle();
        driver.flush().await;
        let background = driver.into_background_compaction();
        Ok(Try::Ended(
            background.map(|compaction| (compaction, attachment.runtime)),
        ))
    }
}

impl Turn<'_> {
    /// Brings the conversation up to date. Returns `None` if the prompt was never sent.
    async fn finish(&mut self, conversation: &mut Conversation<'_>) -> Option<TurnResult> {
        let message_id = self.state.last_message_id();
        let log_end = self.state.matching_log_end().map(|event_id| LogEnd {
            event_id,
            message_id,
        });
        conversation
            .end_turn(log_end, || self.context.control.abort_grace())
            .await;
        if let Some(summary) = self.state.take_summary() {
            conversation.note_summary(summary);
        }
        Some(TurnResult {
            progress: self.state.take_progress(),
            unwritten: conversation.unwritten(),
            session: self.origin?,
        })
    }
}
