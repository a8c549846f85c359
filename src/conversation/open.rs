//! A conversation while a turn or a compaction has it. Nothing else decides that a session matches the transcript.

use std::{collections::HashSet, mem, sync::Arc};

use super::{
    files::new_session_id,
    history,
    journal::Journal,
    leftovers::sweep_sessions,
    record::{ChatRecord, MatchingSession},
    store::Claim,
    writer::TranscriptWriter,
};
use crate::{
    api::{Pending, ReadLimits, SessionOrigin, Transcript, promptly},
    error::{Code, Error, Result},
    pool::{Attached, Pool, SessionSlot, SessionSpec},
    runtime::{
        Runtime, files,
        session::{Settings, UserInput},
    },
    turn::{Message, Summary},
};

/// Past this, the transcript is broken for good, and more turns would only put more at risk.
const MAX_PENDING_GROUPS: usize = 10_000;

/// What a new session has yet to be told.
pub struct History {
    pub block: String,
    pub last_message_id: String,
}

/// The end of a session's log that holds all of a turn and nothing else.
pub struct LogEnd<'a> {
    pub event_id: &'a str,
    pub message_id: &'a str,
}

pub struct Conversation<'a> {
    pool: &'a Pool,
    spec: &'a SessionSpec,
    slot: SessionSlot,
    /// Absent for a one-off session.
    claim: Option<Claim>,
    record: ChatRecord,
    transcript: Arc<dyn Transcript>,
    /// Starts with the first send, so that a turn which never ran writes nothing.
    writer: Option<TranscriptWriter>,
    /// Whether sessions that nothing refers to may be on disk.
    needs_sweep: bool,
}

impl<'a> Conversation<'a> {
    /// Makes the writes that earlier turns left pending, and learns whether the recorded session is still current.
    pub async fn open(
        pool: &'a Pool,
        spec: &'a SessionSpec,
        slot: SessionSlot,
        claim: Option<Claim>,
        transcript: Option<Arc<dyn Transcript>>,
    ) -> Result<Self> {
        let journal = || -> Arc<Journal> { claim.as_ref().map(Claim::journal).unwrap_or_default() };
        let transcript = transcript.unwrap_or_else(|| journal());
        let mut record = claim.as_ref().map(Claim::load).unwrap_or_default();
        if !record.pending().is_empty() {
            let writer = TranscriptWriter::start(transcript.clone(), record.take_pending());
            record.set_pending(writer.finish(std::future::pending()).await);
        }
        if record.pending().len() > MAX_PENDING_GROUPS {
            let message = format!(
                "More than {MAX_PENDING_GROUPS} transcript writes are pending. Repair the transcript's \
                 storage; nothing has been lost."
            );
            return Err(Error::new(Code::StorageFailed, message));
        }
        if let Some(session) = record.session()
            && (session.compat_key != spec.compat_key()
                || !or_unknown(transcript.is_current(&session.cursor)).await)
        {
            record.forget_session();
        }
        Ok(Self {
            pool,
            spec,
            slot,
            claim,
            record,
            transcript,
            writer: None,
            needs_sweep: false,
        })
    }

    pub fn attached(&self) -> Option<&Attached> {
        self.slot.as_ref()
    }

    pub fn session(&self) -> &Attached {
        self.attached().expect("`attach` has succeeded")
    }

    /// The last message that the session has seen, if it matches the transcript.
    pub fn matches_through(&self) -> Option<&str> {
        Some(&self.record.session()?.last_message_id)
    }

    /// The cheapest way to a session that holds the conversation, or to a new one with the history to give it.
    pub async fn attach(
        &mut self,
        runtime: &Arc<Runtime>,
        settings: &Settings,
        input: &UserInput,
        history_budget: usize,
    ) -> Result<(SessionOrigin, Option<History>)> {
        if let Some(matching) = self.record.session().cloned() {
            if let Some(attached) = self.slot.as_mut()
                && attached.session().id == matching.id
                && attached.update(runtime, &self.spec.model, settings).await
            {
                return Ok((SessionOrigin::Attached, None));
            }
            self.detach().await;
            if self.resume(runtime, settings, matching).await? {
                return Ok((SessionOrigin::Resumed, None));
            }
            self.record.forget_session();
        }
        self.detach().await;
        self.needs_sweep = true;
        let id = new_session_id(self.claim.as_ref().map(Claim::files));
        let mut created = self.prepare(runtime, settings, id).await?;
        let (creation, history) = tokio::join!(
            created.create(self.spec),
            self.history(input, history_budget)
        );
        created.try_hold();
        *self.slot = Some(created);
        creation?;
        Ok(match history? {
            None => (SessionOrigin::Created, None),
            history => (SessionOrigin::Rebuilt, history),
        })
    }

    async fn resume(
        &mut self,
        runtime: &Arc<Runtime>,
        settings: &Settings,
        matching: MatchingSession,
    ) -> Result<bool> {
        if !self.claim.as_ref().is_some_and(Claim::is_exclusive) {
            return Ok(false);
        }
        let mut resumed = self.prepare(runtime, settings, matching.id.clone()).await?;
        let home = resumed.session().home.clone();
        let is_whole = move || files::log_ends_with(&home, &matching.id, &matching.last_event_id);
        if !resumed.try_hold() || !tokio::task::spawn_blocking(is_whole).await.unwrap_or(false) {
            return Ok(false);
        }
        let outcome = resumed.resume(self.spec).await;
        *self.slot = Some(resumed);
        match outcome {
            Ok(()) => Ok(true),
            Err(error) if error.code == Code::RuntimeLost => Err(error),
            // The runtime's reason quotes the damaged conversation, so it stays out of the log.
            Err(_) => {
                tracing::info!("A session would not resume, so it is rebuilt");
                Ok(false)
            }
        }
    }

    async fn prepare(
        &self,
        runtime: &Arc<Runtime>,
        settings: &Settings,
        id: String,
    ) -> Result<Attached> {
        let mut attached = self
            .pool
            .prepare_session(self.spec, runtime, id, settings)
            .await?;
        if let Some(files) = self.claim.as_ref().map(Claim::files).cloned() {
            attached.keep_files_if(move |id| {
                files.read_record().is_some_and(|record| record.names(id))
            });
        }
        Ok(attached)
    }

    async fn history(&self, input: &UserInput, budget: usize) -> Result<Option<History>> {
        // A transcript's rows are larger than our lines, and the summary's end must be among them.
        let limits = ReadLimits {
            max_bytes: (budget * 8).max(4 << 20),
        };
        let mut messages = promptly(self.transcript.read(&limits)).await?;
        messages.extend(self.record.pending().iter().flatten().cloned());
        let mut seen = HashSet::new();
        messages.retain(|message| seen.insert(message.id().to_owned()));
        history::drop_earlier_tries(&mut messages, &input.prompt_id, &input.prompt);
        let block = history::render(&messages, self.record.summary(), budget);
        Ok(block.zip(messages.last()).map(|(block, last)| History {
            block,
            last_message_id: last.id().into(),
        }))
    }

    /// Stores the prompt, once however often the turn is sent.
    pub fn begin_turn(&mut self, prompt: Message) {
        if self.writer.is_none() {
            // The record keeps its copy until the turn ends, since a retry rebuilds from both.
            let writer =
                TranscriptWriter::start(self.transcript.clone(), self.record.pending().to_vec());
            writer.record(vec![prompt]);
            self.writer = Some(writer);
        }
    }

    /// Does nothing outside a turn.
    pub fn write(&self, group: Vec<Message>) {
        if let Some(writer) = &self.writer {
            writer.record(group);
        }
    }

    /// The session matches only if the turn gives its `log_end` and all was written. Waits until `give_up` ends.
    pub async fn end_turn<F: Future<Output = ()>>(
        &mut self,
        log_end: Option<LogEnd<'_>>,
        give_up: impl Fn() -> F,
    ) {
        let Some(writer) = self.writer.take() else {
            return;
        };
        self.record.forget_session();
        self.record.set_pending(writer.finish(give_up()).await);
        let Some(log_end) = log_end.filter(|_| self.claim.is_some() && self.unwritten() == 0)
        else {
            return;
        };
        let cursor = tokio::select! {
            cursor = or_unknown(self.transcript.cursor()) => cursor,
            () = give_up() => None,
        };
        if let Some(cursor) = cursor {
            self.record.confirm_session(MatchingSession {
                id: self.session().session().id.clone(),
                compat_key: self.spec.compat_key(),
                cursor,
                last_event_id: log_end.event_id.into(),
                last_message_id: log_end.message_id.into(),
            });
        }
    }

    /// For a session whose log may now hold something that the transcript does not.
    pub fn distrust_session(&mut self) {
        self.record.forget_session();
    }

    pub fn note_summary(&mut self, summary: Summary) {
        self.record.set_summary(summary);
    }

    pub fn unwritten(&self) -> usize {
        self.record.pending().iter().map(Vec::len).sum()
    }

    /// Its files go at the next sweep, unless the record still names it.
    pub async fn detach(&mut self) {
        if let Some(attached) = self.slot.take() {
            self.needs_sweep = true;
            match self.claim {
                Some(_) => attached.detach().await,
                None => attached.delete().await,
            }
        }
    }

    /// Stores the record, and removes every session that it does not name.
    pub async fn save(&mut self) {
        let is_saved = self
            .claim
            .as_ref()
            .is_some_and(|claim| claim.save(&self.record));
        let named = self
            .record
            .session()
            .filter(|_| is_saved)
            .map(|session| session.id.clone());
        if self
            .attached()
            .is_some_and(|attached| Some(&attached.session().id) != named.as_ref())
        {
            self.detach().await;
        }
        // While writes are pending, an old session's log is a second copy of them.
        if (self.unwritten() == 0 || !is_saved)
            && mem::take(&mut self.needs_sweep)
            && let Some(claim) = &self.claim
        {
            sweep_sessions(claim.files(), named.as_deref());
        }
    }
}

/// A position that cannot be learnt costs a rebuild, and does not fail the turn.
async fn or_unknown<T: Default>(answer: Pending<T>) -> T {
    let warn = |error: &Error| {
        tracing::warn!(
            "The transcript's position is unknown, so the session will be rebuilt: {error}"
        )
    };
    promptly(answer).await.inspect_err(warn).unwrap_or_default()
}
