//! A turn, from its place in the queue to its stored record.

use std::sync::Arc;

use super::{
    budget::Budget,
    compaction::{Compactor, cut_point},
    context::{Reply, RunContext},
    driver::Audience,
    exchange::{Exchange, Step},
};
use crate::{
    api::{Failure, SessionOrigin, TurnResult, promptly},
    conversation::{Conversation, History, LogEnd},
    error::{Error, Result},
    pool::Attached,
    runtime::session::{Settings, UserInput},
    tools::{ToolDescription, ToolSet},
    turn::{Compaction, Ending, TurnEvent, Usage},
};

/// How often a provider may call the prompt too large with no answer in between. The last compaction keeps nothing.
const MAX_OVERFLOWS: u64 = 3;

struct Turn<'a> {
    context: &'a RunContext,
    settings: &'a Settings,
    conversation: Conversation<'a>,
    exchange: Exchange<'a>,
}

/// Replies as soon as the turn has ended. A background compaction may keep the conversation for longer.
pub async fn run(
    context: &RunContext,
    input: &UserInput,
    tools: Vec<ToolDescription>,
    reply: &mut Reply<TurnResult>,
) -> Result<()> {
    let slot = context.lock_session().await?;
    let settings = &context.plan.settings(convert_tools(slot.as_ref(), tools))?;
    let mut turn = Turn {
        conversation: context.open(slot).await?,
        exchange: Exchange::new(
            context,
            Audience::of(context),
            settings,
            input,
            context.plan.retries(),
        ),
        context,
        settings,
    };
    let failure = turn.converse().await.err();
    let outcome = match (failure, turn.finish().await) {
        (None, Some(result)) => Ok(result),
        (failure, partial) => Err(Failure {
            error: failure.unwrap_or_else(Error::aborted),
            partial: partial.map(Box::new),
        }),
    };
    let background = turn.background_compaction().await;
    if turn.exchange.origin == Some(SessionOrigin::Attached)
        && turn.conversation.matching_tokens().is_some()
    {
        // Only the record's position has changed. Losing that costs a rebuild, so the caller need not wait for it.
        reply.send(outcome);
        tokio::task::yield_now().await;
        turn.conversation.save().await;
    } else {
        turn.conversation.save().await;
        reply.send(outcome);
    }
    if let Some((budget, history, keep_tokens)) = background {
        let (compacted, _) = turn.compact(budget, history, keep_tokens).await;
        turn.conversation.save().await;
        // Not awaited, so that a slow observer does not hold up the next turn.
        tokio::spawn(promptly(
            context.callbacks.turn.events(&[ended_event(&compacted)]),
        ));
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

impl Turn<'_> {
    async fn converse(&mut self) -> Result<()> {
        let (mut overflows, mut messages) = (0, 0);
        while let Step::NeedsRoom(overflow) = self.exchange.run(&mut self.conversation).await? {
            let messages_now = self.exchange.state.progress().messages.len();
            if std::mem::replace(&mut messages, messages_now) != messages_now {
                overflows = 0;
            }
            overflows += u64::from(overflow.is_some());
            let has_room = overflows <= MAX_OVERFLOWS && self.make_room(overflows).await?;
            if let Some(error) = overflow.filter(|_| !has_room) {
                return Err(error);
            }
            // Our count is an estimate, so the provider has the last word.
            self.exchange.skips_size_check = true;
        }
        match self.exchange.state.ending() {
            Some(Ending::Failed(error)) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    /// Compacts, and keeps less the more often the provider has refused. False if that cannot help.
    async fn make_room(&mut self, overflows: u64) -> Result<bool> {
        let Some(budget) = self
            .exchange
            .budget
            .filter(|budget| budget.allows_compaction())
        else {
            return Ok(false);
        };
        let history = self
            .conversation
            .history(Some(&self.exchange.prompt), budget.result_limit)
            .await?;
        let unsent = if history.proceeds {
            0
        } else {
            self.exchange.prompt_tokens()
        };
        let keep_tokens = match overflows {
            MAX_OVERFLOWS => 0,
            _ => budget.kept_tokens(self.settings.tokens() + unsent) / overflows.max(1),
        };
        let is_prompt_too_large = unsent > budget.prompt_limit * 3 / 2;
        if is_prompt_too_large || !self.announce(budget, &history, keep_tokens).await {
            return Ok(false);
        }
        let (compacted, usage) = self.compact(budget, history, keep_tokens).await;
        self.exchange.state.add_usage(usage);
        self.context.tell(&[ended_event(&compacted)]).await;
        compacted.map(|compaction| compaction.compacted)
    }

    /// Announces a compaction that is to follow the turn, if one is due.
    async fn background_compaction(&mut self) -> Option<(Budget, History, u64)> {
        let budget = self.exchange.budget?;
        if self.conversation.matching_tokens()? <= budget.background_threshold()?
            || self.exchange.origin.is_none()
        {
            return None;
        }
        let mut history = self
            .conversation
            .history(None, budget.result_limit)
            .await
            .ok()?;
        history.proceeds = false;
        let keep_tokens = budget.kept_tokens(self.settings.tokens());
        self.announce(budget, &history, keep_tokens)
            .await
            .then_some((budget, history, keep_tokens))
    }

    /// False, with no event, if there is nothing to compact.
    async fn announce(&self, budget: Budget, history: &History, keep_tokens: u64) -> bool {
        let can_compact = cut_point(history, budget, keep_tokens).is_some();
        if can_compact {
            self.context.tell(&[TurnEvent::CompactionStarted]).await;
        }
        can_compact
    }

    async fn compact(
        &mut self,
        budget: Budget,
        history: History,
        keep_tokens: u64,
    ) -> (Result<Compaction>, Usage) {
        let mut compactor = Compactor::new(self.context, budget, None);
        let compacted = compactor
            .compact(
                &mut self.conversation,
                history,
                self.settings.tokens(),
                keep_tokens,
            )
            .await;
        (compacted, compactor.usage)
    }

    /// Brings the conversation up to date. Returns `None` if the prompt was never sent.
    async fn finish(&mut self) -> Option<TurnResult> {
        let Exchange {
            state,
            origin,
            budget,
            ..
        } = &mut self.exchange;
        let tokens = state.context_tokens();
        let log_end = state
            .matching_log_end()
            .map(|event_id| LogEnd { event_id, tokens });
        self.conversation
            .end_turn(log_end, || self.context.control.abort_grace())
            .await;
        Some(TurnResult {
            progress: state.take_progress(),
            unwritten: self.conversation.unwritten(),
            session: (*origin)?,
            prompt_limit: (*budget)?.prompt_limit,
        })
    }
}

fn ended_event(compacted: &Result<Compaction>) -> TurnEvent {
    let compaction = compacted
        .clone()
        .unwrap_or_else(|error| Compaction::skipped(error.message));
    TurnEvent::CompactionEnded { compaction }
}
