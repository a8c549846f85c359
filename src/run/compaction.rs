//! Replaces the older part of a conversation with a summary.
//!
//! The runtime's own compaction is not used. It asks for a coding agent's summary, keeps almost no answer word for
//! word, and drops what does not fit one request.

use super::{
    budget::Budget,
    context::{RunContext, acquire},
    driver::Audience,
    exchange::{Exchange, Step},
    spending::Spending,
    summary_request::{Remaining, SYSTEM_MESSAGE},
};
use crate::{
    api::NewSummary,
    conversation::{Conversation, History},
    error::{Code, Error, Result},
    pool::SessionSlot,
    runtime::session::UserInput,
    text::random_id,
    tokens::estimate,
    turn::{Compaction, Ending, Message, Retries, Usage},
};

const NOTHING: &str = "Nothing to compact.";

pub struct Compactor<'a> {
    context: &'a RunContext,
    budget: Budget,
    instructions: Option<&'a str>,
    /// Of all the summary's model calls, also if it fails.
    pub usage: Usage,
}

/// A compaction that the caller has asked for.
pub async fn on_request(context: &RunContext, instructions: Option<&str>) -> Result<Compaction> {
    if context.plan.files.is_none() {
        return Err(Error::new(
            Code::InvalidInput,
            "`sessionId` is missing. Name the conversation to compact.",
        ));
    }
    let slot = context.lock_session().await?;
    let fixed_tokens = slot
        .as_ref()
        .map_or(0, |attached| attached.settings().tokens());
    let mut conversation = context.open(slot).await?;
    let compacted = async {
        let acquired = acquire(&context.pool, &context.plan.spec.runtime).await?;
        let budget = context
            .plan
            .budget(&acquired.runtime, conversation.chosen_model())
            .await;
        let history = conversation.history(None, budget.result_limit).await?;
        let mut compactor = Compactor::new(context, budget, instructions);
        compactor
            .compact(
                &mut conversation,
                history,
                fixed_tokens,
                budget.kept_tokens(fixed_tokens),
            )
            .await
    };
    let outcome = compacted.await;
    conversation.save().await;
    outcome
}

impl<'a> Compactor<'a> {
    pub fn new(context: &'a RunContext, budget: Budget, instructions: Option<&'a str>) -> Self {
        Self {
            context,
            budget,
            instructions,
            usage: Usage::default(),
        }
    }

    /// `fixed_tokens` is what the system message and the tools add to each request.
    pub async fn compact(
        &mut self,
        conversation: &mut Conversation<'_>,
        mut history: History,
        fixed_tokens: u64,
        keep_tokens: u64,
    ) -> Result<Compaction> {
        let Some(cut) = cut_point(&history, self.budget, keep_tokens) else {
            return Ok(Compaction::skipped(NOTHING));
        };
        self.context
            .spending
            .as_ref()
            .map_or(Ok(()), Spending::check_day)?;
        let tokens_before = history.tokens(fixed_tokens);
        let kept = history.split_off(cut);
        let text = self.summarize(&history.messages).await?;
        let kept_tokens: u64 = kept.iter().map(Message::tokens).sum();
        let compaction = Compaction {
            compacted: true,
            summary: Some(text.clone()),
            reason: None,
            tokens_before: Some(tokens_before),
            tokens_after: Some(fixed_tokens + estimate(&text) + kept_tokens),
            messages_removed: Some(cut as u64),
            usage: Some(self.usage),
        };
        let through = history.last_stored_id().into();
        conversation
            .summarize(
                NewSummary {
                    text,
                    through,
                    tokens_before,
                },
                kept,
            )
            .await;
        Ok(compaction)
    }

    /// Each request has the summary so far and as much more as fits.
    async fn summarize(&mut self, messages: &[Message]) -> Result<String> {
        let mut remaining = Remaining::new(messages);
        let mut summary = String::new();
        // The rest is for the estimate's error.
        let mut max_tokens = self.budget.prompt_limit * 4 / 5;
        while !remaining.is_empty() {
            let (prompt, lines) = remaining.next_prompt(&summary, self.instructions, max_tokens);
            let size = estimate(&prompt);
            match self.ask(prompt).await {
                Ok(answer) => {
                    summary = answer;
                    remaining.skip(lines);
                }
                Err(error) if error.code == Code::ContextOverflow && lines > 1 => {
                    max_tokens = size / 2
                }
                Err(error) => return Err(error),
            }
        }
        Ok(summary)
    }

    async fn ask(&mut self, prompt: String) -> Result<String> {
        let RunContext {
            pool,
            plan,
            control,
            ..
        } = self.context;
        let control = control.child();
        let audience = Audience {
            control: &control,
            wants_events: false,
            // A summary that stopped between its parts would be paid for again at every turn.
            stops_at_cap: false,
            ..Audience::of(self.context)
        };
        let settings = plan.bare_settings(SYSTEM_MESSAGE);
        let input = UserInput {
            prompt,
            prompt_id: random_id(),
            ..UserInput::default()
        };
        let mut one_off =
            Conversation::open(pool, &plan.spec, SessionSlot::unshared(), None, None).await?;
        // A caller that tried again would lose the parts that are done.
        let retries = Retries {
            by_caller: false,
            ..plan.retries()
        };
        let mut exchange = Exchange::new(self.context, audience, &settings, &input, retries);
        let step = exchange.run(&mut one_off).await;
        one_off.detach().await;
        let progress = exchange.state.take_progress();
        self.usage = self.usage.plus(progress.usage);
        match (step?, exchange.state.ending()) {
            (Step::NeedsRoom(Some(error)), _) => Err(error),
            (_, Some(Ending::Failed(error))) => Err(error.clone()),
            _ if progress.text.trim().is_empty() => Err(Error::new(
                Code::ProviderUnavailable,
                "The model gave an empty summary, so the conversation stays as it is. Try again, or use another model.",
            )),
            _ => Ok(progress.text.trim().into()),
        }
    }
}

/// Keeps at most half, so that a compaction always makes room. `None` if it could make none.
pub fn cut_point(history: &History, budget: Budget, keep_tokens: u64) -> Option<usize> {
    let total: u64 = history.messages.iter().map(Message::tokens).sum();
    let cut = history.cut_point(keep_tokens.min(total / 2));
    match &history.messages[..cut] {
        [] => None,
        [summary @ Message::Summary { .. }] if summary.tokens() < budget.prompt_limit / 4 => None,
        _ => Some(cut),
    }
}
