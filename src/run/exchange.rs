//! One prompt, until it has an ending or needs room. Turns and summaries share this loop: acquire a runtime, attach
//! a session, drive it, and try again where that repeats nothing.

use std::sync::{Arc, atomic::Ordering};

use super::{
    budget::Budget,
    context::{RunContext, acquire},
    driver::{Audience, Driver},
    spending::Spending,
};
use crate::{
    api::SessionOrigin,
    conversation::Conversation,
    error::{Code, Error, Result},
    runtime::{
        Runtime,
        session::{Settings, UserInput},
    },
    turn::{Ending, Message, Retries, SentForm, TurnRules, TurnState, User},
};

/// A runtime that dies this often in a row is being killed by the turn itself.
const MAX_TRIES: usize = 3;

pub enum Step {
    /// The state has the ending.
    Ended,
    /// The conversation must be compacted first. The error is the provider's, if it has said so.
    NeedsRoom(Option<Error>),
}

pub struct Exchange<'a> {
    pub state: TurnState,
    pub prompt: User,
    /// Set once the prompt has been sent.
    pub origin: Option<SessionOrigin>,
    /// Set once a runtime has been acquired.
    pub budget: Option<Budget>,
    /// Has the next try send what it has, whatever its estimated size.
    pub skips_size_check: bool,
    context: &'a RunContext,
    audience: Audience<'a>,
    settings: &'a Settings,
    input: &'a UserInput,
    failed_tries: usize,
    sends_earlier_images: bool,
}

/// A session that is ready for one try.
struct Ready {
    origin: SessionOrigin,
    tokens: u64,
    proceeds: bool,
    has_earlier_images: bool,
}

impl<'a> Exchange<'a> {
    pub fn new(
        context: &'a RunContext,
        audience: Audience<'a>,
        settings: &'a Settings,
        input: &'a UserInput,
        retries: Retries,
    ) -> Self {
        let prompt = User::from(input.clone());
        let plan = &context.plan;
        let state = TurnState::new(TurnRules {
            tools: settings.tools.clone(),
            retries,
            caps_output: settings.options.caps_output,
            compat_key: plan.spec.compat_key(),
            prompt_key: SentForm::user_key(&prompt),
        });
        Self {
            state,
            prompt,
            origin: None,
            budget: None,
            skips_size_check: false,
            sends_earlier_images: plan.spec.model.has_vision(),
            context,
            audience,
            settings,
            input,
            failed_tries: 0,
        }
    }

    pub fn prompt_tokens(&self) -> u64 {
        Message::User(self.prompt.clone()).tokens()
    }

    pub async fn run(&mut self, conversation: &mut Conversation<'_>) -> Result<Step> {
        loop {
            match self.try_once(conversation).await {
                Ok(Some(step)) => return Ok(step),
                Ok(None) => conversation.detach().await,
                Err(error) if error.code == Code::RuntimeLost && self.may_try_again() => {}
                Err(error) => return Err(error),
            }
        }
    }

    fn may_try_again(&mut self) -> bool {
        self.failed_tries += 1;
        self.failed_tries < MAX_TRIES
    }

    /// `None` asks for another try.
    async fn try_once(&mut self, conversation: &mut Conversation<'_>) -> Result<Option<Step>> {
        let RunContext { pool, plan, .. } = self.context;
        if self.audience.stops_at_cap {
            self.audience.spending.map_or(Ok(()), Spending::check)?;
        }
        let acquired = acquire(pool, &plan.spec.runtime).await?;
        let budget = *self.budget.insert(
            plan.budget(&acquired.runtime, conversation.chosen_model())
                .await,
        );
        let Some(ready) = self.attach(conversation, &acquired.runtime, budget).await? else {
            return Ok(Some(Step::NeedsRoom(None)));
        };
        self.audience.control.mark_sent()?;
        acquired.runtime.tries.fetch_add(1, Ordering::Relaxed);
        self.origin = Some(ready.origin);
        self.skips_size_check = false;
        conversation.begin_try(&self.prompt);
        self.state
            .begin_try(ready.proceeds, ready.tokens, budget.blocking_threshold());

        let may_replace_session = self.failed_tries + 1 < MAX_TRIES;
        let mut driver = Driver::new(
            self.audience,
            conversation,
            &mut self.state,
            budget.result_limit,
        )?;
        driver.run((!ready.proceeds).then_some(self.input)).await;
        name_true_cause(&mut driver);
        let next = next_move(driver.state, &ready, may_replace_session);
        match next {
            Move::End => driver.state.settle(),
            _ => driver.state.hand_over(),
        }
        driver.flush().await;
        drop(driver);
        conversation.end_try(&self.state.take_sent_forms(), self.state.chosen_model());
        if self.state.chosen_model().is_some() {
            self.budget = Some(
                plan.budget(&acquired.runtime, self.state.chosen_model())
                    .await,
            );
        }

        // A session that failed before it took the prompt can still be resumed.
        if !matches!(next, Move::End | Move::Replace { log_is_clean: true }) {
            conversation.distrust_session();
        }
        match next {
            Move::End => return Ok(Some(Step::Ended)),
            Move::MakeRoom(overflow) => return Ok(Some(Step::NeedsRoom(Some(overflow)))),
            Move::Replace { .. } => {
                tracing::info!("Sending the turn again, since no tool has run");
                self.failed_tries += 1;
            }
            Move::DropImages => {
                tracing::warn!(
                    "The provider refused the conversation, so it is sent without its earlier images"
                );
                self.sends_earlier_images = false;
            }
            Move::Rebuild => {}
        }
        Ok(None)
    }

    /// `None` if the request would be too large.
    async fn attach(
        &mut self,
        conversation: &mut Conversation<'_>,
        runtime: &Arc<Runtime>,
        budget: Budget,
    ) -> Result<Option<Ready>> {
        let threshold = budget
            .blocking_threshold()
            .filter(|_| !self.skips_size_check);
        let is_too_large = |tokens| threshold.is_some_and(|threshold| tokens > threshold);
        if let Some(tokens) = conversation
            .matching_tokens()
            .map(|tokens| tokens + self.prompt_tokens())
        {
            if is_too_large(tokens) {
                return Ok(None);
            }
            if let Some(origin) = conversation.reattach(runtime, self.settings).await? {
                return Ok(Some(Ready {
                    origin,
                    tokens,
                    proceeds: false,
                    has_earlier_images: false,
                }));
            }
        }
        let mut history = conversation
            .history(Some(&self.prompt), budget.result_limit)
            .await?;
        if !self.sends_earlier_images {
            history.remove_images();
        }
        let unsent = if history.proceeds {
            0
        } else {
            self.prompt_tokens()
        };
        let tokens = history.tokens(self.settings.tokens()) + unsent;
        if is_too_large(tokens) && !history.messages.is_empty() {
            return Ok(None);
        }
        let origin = conversation
            .rebuild(runtime, self.settings, &history)
            .await?;
        Ok(Some(Ready {
            origin,
            tokens,
            proceeds: history.proceeds,
            has_earlier_images: history.remove_images(),
        }))
    }
}

/// What follows a try.
enum Move {
    End,
    /// The runtime or its session failed.
    Replace {
        log_is_clean: bool,
    },
    Rebuild,
    /// An image that the provider refuses would otherwise fail every later turn.
    DropImages,
    MakeRoom(Error),
}

fn next_move(state: &TurnState, ready: &Ready, may_replace_session: bool) -> Move {
    let error = match state.ending() {
        Some(Ending::Failed(error)) => error,
        Some(Ending::NeedsNewSession) => return Move::Rebuild,
        _ => return Move::End,
    };
    // A session that the runtime has dropped as idle, or whose log is damaged, fails as the turn begins.
    let is_old = matches!(
        ready.origin,
        SessionOrigin::Attached | SessionOrigin::Resumed
    );
    let may_replace = may_replace_session && state.is_repeatable();
    match error.code {
        Code::ContextOverflow => Move::MakeRoom(error.clone()),
        Code::RuntimeLost if may_replace => Move::Replace {
            log_is_clean: false,
        },
        Code::RuntimeFailed if may_replace && is_old => Move::Replace {
            log_is_clean: !state.has_touched_log(),
        },
        Code::RequestRejected if ready.has_earlier_images && state.is_repeatable() => {
            Move::DropImages
        }
        _ => Move::End,
    }
}

fn name_true_cause(driver: &mut Driver) {
    if let Some(Ending::Failed(error)) = driver.state.ending() {
        let error = driver.session().true_cause(error.clone());
        driver.state.overrule(error);
    }
}
