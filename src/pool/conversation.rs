//! One conversation while a turn or a compaction has it: finding its session, and storing where it stands.

use std::{mem, sync::Arc};

use serde::Serialize;

use super::{
    Pool, abortable,
    attached::Attached,
    bindings::{Binding, BoundSession, new_session_id},
    driver::Surroundings,
    mirror::Mirror,
    request::Plan,
    reset::sweep,
    store::Claim,
    transcript::{JOURNAL_NAME, Transcript},
};
use crate::{
    error::{Code, Error, Result},
    runtime::{
        Runtime,
        session::{Foundation, Session, Settings, UserInput},
        state,
    },
    turn::carry,
};

/// Past this, the transcript is broken for good, and more turns would only put more at risk.
const MAX_PENDING_GROUPS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Attached,
    Resumed,
    Created,
    Rebuilt,
}

/// What a new session has yet to be told.
pub struct History {
    pub block: String,
    pub last_message_id: String,
}

pub struct Conversation<'a> {
    pool: &'a Pool,
    plan: &'a Plan,
    pub attached: &'a mut Option<Attached>,
    claim: Option<Claim>,
    pub binding: Binding,
    pub transcript: Transcript,
    /// Whether sessions that nothing refers to may be on disk.
    needs_sweep: bool,
}

impl<'a> Conversation<'a> {
    /// Takes the conversation from other processes, and learns whether its session is still current.
    pub async fn open(
        pool: &'a Pool,
        around: &Surroundings<'a>,
        attached: &'a mut Option<Attached>,
    ) -> Result<Self> {
        let opening = Self::claim_and_check(pool, around, attached);
        abortable(around.control, opening).await
    }

    async fn claim_and_check(
        pool: &'a Pool,
        around: &Surroundings<'a>,
        attached: &'a mut Option<Attached>,
    ) -> Result<Self> {
        let Surroundings {
            plan,
            host,
            tenure,
            inactivity,
            ..
        } = *around;
        let claim = match tenure {
            Some(tenure) => Some(pool.store.claim(tenure, inactivity).await?),
            None => None,
        };
        let transcript = match &claim {
            _ if plan.request.has.transcript => Transcript::Caller(host.clone()),
            Some(claim) if plan.request.incognito => Transcript::Memory(claim.memory_journal()),
            Some(claim) => Transcript::File(claim.address().folder().join(JOURNAL_NAME)),
            None => Transcript::Memory(Arc::default()),
        };
        let binding = plan
            .address
            .as_ref()
            .map(|address| pool.store.load(address, plan.request.incognito))
            .unwrap_or_default();
        let mut conversation = Self {
            pool,
            plan,
            attached,
            claim,
            binding,
            transcript,
            needs_sweep: false,
        };
        conversation.catch_up().await?;
        Ok(conversation)
    }

    async fn catch_up(&mut self) -> Result<()> {
        if !self.binding.pending.is_empty() {
            let mirror = Mirror::start(
                self.transcript.clone(),
                mem::take(&mut self.binding.pending),
            );
            self.binding.pending = mirror.finish(std::future::pending()).await;
        }
        if self.binding.pending.len() > MAX_PENDING_GROUPS {
            let message = format!(
                "More than {MAX_PENDING_GROUPS} transcript writes are pending. Repair the transcript's storage; nothing has been lost."
            );
            return Err(Error::new(Code::StorageFailed, message));
        }
        if let Some(bound) = &self.binding.session
            && (bound.lineage != self.plan.lineage
                || !self.transcript.is_current(&bound.cursor).await)
        {
            self.binding.session = None;
        }
        Ok(())
    }

    pub fn session(&self) -> &Attached {
        self.attached.as_ref().expect("`attach` has succeeded")
    }

    /// The cheapest way to a session that holds the conversation, or to a new one with the history to give it.
    pub async fn attach(
        &mut self,
        runtime: &Arc<Runtime>,
        settings: &Settings,
        input: &UserInput,
    ) -> Result<(Origin, Option<History>)> {
        if let Some(bound) = self.binding.session.clone() {
            if self.reuse(runtime, settings, &bound).await {
                return Ok((Origin::Attached, None));
            }
            self.let_go().await;
            if self.resume(runtime, settings, &bound).await? {
                return Ok((Origin::Resumed, None));
            }
            self.binding.session = None;
        }
        self.let_go().await;
        self.needs_sweep = true;
        let id = new_session_id(self.plan.address.as_ref());
        let mut created = self.prepare(runtime, settings, id).await?;
        let foundation = self.foundation(&created);
        let (creation, history) = tokio::join!(
            created.session.create(&foundation, settings),
            self.history(settings, input)
        );
        created.hold = state::hold(&created.session.home, &created.session.id);
        *self.attached = Some(created);
        creation?;
        history.map(|history| {
            (
                if history.is_some() {
                    Origin::Rebuilt
                } else {
                    Origin::Created
                },
                history,
            )
        })
    }

    async fn reuse(
        &mut self,
        runtime: &Arc<Runtime>,
        settings: &Settings,
        bound: &BoundSession,
    ) -> bool {
        let Some(attached) = self.attached.as_mut().filter(|attached| {
            attached.session.id == bound.id
                && Arc::ptr_eq(&attached.session.runtime, runtime)
                && attached.settings.options == settings.options
        }) else {
            return false;
        };
        let old = mem::replace(&mut attached.settings, settings.clone());
        attached
            .session
            .update(&self.plan.model, &old, settings)
            .await
            .is_ok()
    }

    async fn resume(
        &mut self,
        runtime: &Arc<Runtime>,
        settings: &Settings,
        bound: &BoundSession,
    ) -> Result<bool> {
        if !self.claim.as_ref().is_some_and(Claim::is_exclusive) {
            return Ok(false);
        }
        let mut resumed = self.prepare(runtime, settings, bound.id.clone()).await?;
        resumed.hold = state::hold(&resumed.session.home, &bound.id);
        let (home, known) = (resumed.session.home.clone(), bound.clone());
        let is_whole = tokio::task::spawn_blocking(move || {
            state::log_ends_with(&home, &known.id, &known.last_event_id)
        });
        if resumed.hold.is_none() || !is_whole.await.unwrap_or(false) {
            return Ok(false);
        }
        let outcome = resumed
            .session
            .resume(&self.foundation(&resumed), settings)
            .await;
        *self.attached = Some(resumed);
        match outcome {
            Err(error) if error.code == Code::RuntimeLost => Err(error),
            // The runtime's reason quotes the damaged conversation, so it stays out of the log.
            outcome => Ok(outcome
                .inspect_err(|_| tracing::info!("A session would not resume, so it is rebuilt"))
                .is_ok()),
        }
    }

    async fn prepare(
        &self,
        runtime: &Arc<Runtime>,
        settings: &Settings,
        id: String,
    ) -> Result<Attached> {
        let route = match &self.plan.endpoint {
            Some(endpoint) => Some(
                self.pool
                    .proxy()
                    .await?
                    .route(endpoint.clone(), &self.plan.request.machine.env)
                    .await?,
            ),
            None => None,
        };
        let (home, address) = (
            self.plan.identity.agent().home.clone(),
            self.plan.address.clone(),
        );
        Ok(Attached {
            session: Session {
                runtime: runtime.clone(),
                id,
                home,
            },
            settings: settings.clone(),
            route,
            hold: None,
            address,
        })
    }

    fn foundation<'b>(&'b self, attached: &'b Attached) -> Foundation<'b> {
        let Plan {
            identity,
            model,
            working_directory,
            ..
        } = self.plan;
        Foundation {
            identity,
            model,
            working_directory,
            provider: attached
                .route
                .as_ref()
                .map(|route| route.session_provider()),
        }
    }

    async fn history(&self, settings: &Settings, input: &UserInput) -> Result<Option<History>> {
        let budget = self.plan.history_budget(settings, &input.prompt);
        // A transcript's rows are larger than our lines, and the summary's end must be among them.
        let mut messages = self
            .transcript
            .read((budget * 8).max(4 << 20), &self.binding.pending)
            .await?;
        carry::drop_earlier_tries(&mut messages, &input.prompt_id, &input.prompt);
        let block = carry::render(&messages, self.binding.summary.as_ref(), budget);
        Ok(block.zip(messages.last()).map(|(block, last)| History {
            block,
            last_message_id: last.id().into(),
        }))
    }

    /// Detaches the session. Its files go at the next sweep, unless the binding still names it.
    pub async fn let_go(&mut self) {
        if let Some(attached) = self.attached.take() {
            self.needs_sweep = true;
            if self.claim.is_some() {
                attached.detach().await
            } else {
                attached.delete().await
            }
        }
    }

    /// Binds the session, which has seen the transcript to its present end.
    pub async fn bind(&mut self, last_event_id: &str, last_message_id: &str) {
        self.binding.session = None;
        if self.claim.is_some()
            && self.binding.pending.is_empty()
            && let Some(cursor) = self.transcript.cursor().await
        {
            let (id, lineage) = (self.session().session.id.clone(), self.plan.lineage.clone());
            self.binding.session = Some(BoundSession {
                id,
                lineage,
                cursor,
                last_event_id: last_event_id.into(),
                last_message_id: last_message_id.into(),
            });
        }
    }

    /// Stores the binding, and clears away every session that it does not name.
    pub async fn save(&mut self) {
        let is_kept = self
            .claim
            .as_ref()
            .is_some_and(|claim| claim.save(&self.binding));
        let bound = self
            .binding
            .session
            .as_ref()
            .filter(|_| is_kept)
            .map(|bound| bound.id.clone());
        if self
            .attached
            .as_ref()
            .is_some_and(|attached| Some(&attached.session.id) != bound.as_ref())
        {
            self.let_go().await;
        }
        // While writes are pending, an old session's log is a second copy of them.
        if (self.binding.pending.is_empty() || !is_kept)
            && mem::take(&mut self.needs_sweep)
            && let Some(claim) = &self.claim
        {
            sweep(claim.address(), bound.as_deref());
        }
    }
}
