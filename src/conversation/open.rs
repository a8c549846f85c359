//! A conversation while a turn or a compaction has it. Nothing else decides that a session matches the transcript.

use std::{mem, sync::Arc};

use super::{
    files::new_session_id,
    history::History,
    history_source::HistorySource,
    journal::Journal,
    leftovers::sweep_sessions,
    record::{ChatRecord, MatchingSession, Summary, Unwritten},
    replay::Replay,
    store::Claim,
    writer::{Receipt, TranscriptWriter},
};
use crate::{
    api::{FullTranscript, NewSummary, Pending, ReadLimits, SessionOrigin, promptly},
    error::{Code, Error, Result},
    pool::{Attached, Footprint, Pool, SessionSlot, SessionSpec},
    runtime::{Runtime, event_log::EventLog, files, session::Settings},
    tools::ResultLimit,
    turn::{Message, SentForm, User},
};

/// Past this, the transcript is broken for good, and more turns would only put more at risk.
const MAX_UNWRITTEN: usize = 10_000;
/// All of it: what does not fit the model is summarized, and so must be read too.
const READ_LIMITS: ReadLimits = ReadLimits { max_bytes: 1 << 30 };

/// The end of a session's log that holds all of a turn and nothing else.
pub struct LogEnd<'a> {
    pub event_id: &'a str,
    pub tokens: u64,
}

pub struct Conversation<'a> {
    pool: &'a Pool,
    spec: &'a SessionSpec,
    slot: SessionSlot,
    /// Absent for a one-off session.
    claim: Option<Claim>,
    record: ChatRecord,
    transcript: Arc<dyn FullTranscript>,
    source: HistorySource,
    sent_forms: Arc<Journal<SentForm>>,
    log_is_lossy: bool,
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
        transcript: Option<Arc<dyn FullTranscript>>,
    ) -> Result<Self> {
        let journals = claim.as_ref().map(Claim::journals).unwrap_or_default();
        let transcript = transcript.unwrap_or(journals.messages);
        let mut record = claim.as_ref().map(Claim::load).unwrap_or_default();
        let source = HistorySource::new(&record);
        if !record.unwritten().is_empty() {
            let writer = TranscriptWriter::start(transcript.clone(), record.unwritten().to_vec());
            record.set_unwritten(writer.finish(std::future::pending()).await);
        }
        if record.unwritten().len() > MAX_UNWRITTEN {
            let message = format!(
                "More than {MAX_UNWRITTEN} transcript writes are pending. Repair the transcript's \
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
            log_is_lossy: record.session().is_some_and(|session| session.log_is_lossy),
            pool,
            spec,
            slot,
            claim,
            record,
            transcript,
            source,
            sent_forms: journals.sent_forms,
            writer: None,
            needs_sweep: false,
        })
    }

    pub fn session(&self) -> &Attached {
        self.slot.as_ref().expect("a session has been attached")
    }

    /// The size of the session that matches the transcript, if there is one.
    pub fn matching_tokens(&self) -> Option<u64> {
        Some(self.record.session()?.tokens)
    }

    pub fn chosen_model(&self) -> Option<&str> {
        self.record.chosen_model()
    }

    pub fn unwritten(&self) -> usize {
        let unwritten = self.record.unwritten().iter();
        unwritten.filter(|entry| !entry.is_stored_late).count()
    }

    /// Attaches the session that matches the transcript. `None` if there is none to be had.
    pub async fn reattach(
        &mut self,
        runtime: &Arc<Runtime>,
        settings: &Settings,
    ) -> Result<Option<SessionOrigin>> {
        let Some(matching) = self.record.session().cloned() else {
            return Ok(None);
        };
        if let Some(attached) = self.slot.as_mut()
            && attached.session().id == matching.id
            && attached.update(runtime, &self.spec.model, settings).await
        {
            return Ok(Some(SessionOrigin::Attached));
        }
        self.detach().await;
        if !matching.log_is_lossy && self.resume(runtime, settings, matching).await? {
            return Ok(Some(SessionOrigin::Resumed));
        }
        self.record.forget_session();
        Ok(None)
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
        resumed.footprint = Footprint::new(matching.history_bytes);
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

    /// The conversation so far. `prompt` is the running turn's.
    pub async fn history(&mut self, prompt: Option<&User>, limit: ResultLimit) -> Result<History> {
        if !self.source.is_loaded() {
            let stored = promptly(self.transcript.read(&READ_LIMITS)).await?;
            self.source.load(stored, &self.record);
        }
        Ok(self.source.history(prompt, limit))
    }

    /// Attaches a new session that holds `history`.
    pub async fn rebuild(
        &mut self,
        runtime: &Arc<Runtime>,
        settings: &Settings,
        history: &History,
    ) -> Result<SessionOrigin> {
        self.record.forget_session();
        self.detach().await;
        self.needs_sweep = true;
        self.log_is_lossy = false;
        let id = new_session_id(self.claim.as_ref().map(Claim::files));
        let log = EventLog::new(&id, &runtime.info.version);
        let prepared = self.prepare(runtime, settings, id).await?;
        let known_forms = self.sent_forms.all().await.unwrap_or_default();
        let compat_key = self.spec.compat_key();
        let (log, used_forms) =
            Replay::new(log, &compat_key, known_forms.into_iter()).of(&history.messages);
        // The others are of messages that were removed or summarized.
        self.sent_forms.clear();
        self.store_sent_forms(&used_forms);

        let attached = self.slot.insert(prepared);
        attached.footprint = Footprint::of(&history.messages);
        let (origin, opened) = match history.messages.is_empty() {
            true => (SessionOrigin::Created, attached.create(self.spec).await),
            false => (
                SessionOrigin::Rebuilt,
                attached.import(self.spec, log).await,
            ),
        };
        attached.try_hold();
        opened.map(|()| origin)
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

    /// Stores the prompt, once however often the turn is sent.
    pub fn begin_try(&mut self, prompt: &User) {
        self.source.add_prompt(prompt);
        let prompt = Message::User(prompt.clone());
        if let Some(attached) = self.slot.as_mut() {
            attached.footprint.add(&prompt);
        }
        if self.writer.is_none() {
            // The record keeps its copy until the turn ends, since a rebuild reads both.
            let writer =
                TranscriptWriter::start(self.transcript.clone(), self.record.unwritten().to_vec());
            drop(writer.write(prompt));
            self.writer = Some(writer);
        }
    }

    pub fn write(&mut self, message: Message) -> Receipt {
        self.source.add(message.clone());
        if let Some(attached) = self.slot.as_mut() {
            attached.footprint.add(&message);
        }
        self.writer
            .as_ref()
            .expect("a try has begun")
            .write(message)
    }

    /// Stores in the record what the transcript has not taken, so that a crash loses no call that has run.
    pub fn save_unwritten(&self) {
        if let (Some(claim), Some(writer)) = (&self.claim, &self.writer) {
            let mut record = self.record.clone();
            record.set_unwritten(writer.unwritten());
            claim.save(&record);
        }
    }

    pub fn end_try(&mut self, sent_forms: &[SentForm], chosen_model: Option<&str>) {
        self.log_is_lossy |= sent_forms
            .iter()
            .flat_map(|form| &form.calls)
            .any(|call| call.arguments.is_some());
        self.store_sent_forms(sent_forms);
        if let Some(model_id) = chosen_model {
            self.record.set_chosen_model(model_id);
        }
    }

    /// Losing them costs a provider's cache one miss, so a failure is not reported.
    fn store_sent_forms(&self, forms: &[SentForm]) {
        if !forms.is_empty() && !self.claim.as_ref().is_some_and(Claim::is_reset) {
            _ = self.sent_forms.add(forms);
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
        self.record.set_unwritten(writer.finish(give_up()).await);
        let Some(log_end) = log_end.filter(|_| self.claim.is_some() && !self.record.is_behind())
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
                tokens: log_end.tokens,
                history_bytes: self.session().footprint.history_bytes,
                log_is_lossy: self.log_is_lossy,
            });
        }
    }

    /// For a session whose log may now hold something that the transcript does not.
    pub fn distrust_session(&mut self) {
        self.record.forget_session();
    }

    /// From now on `summary` stands for all before `kept`.
    pub async fn summarize(&mut self, summary: NewSummary, kept: Vec<Message>) {
        if let Some(writer) = &self.writer {
            // The transcript must have the message that the summary ends with.
            _ = writer.receipt().await;
        }
        let stored = promptly(self.transcript.append_summary(&summary)).await;
        if let Err(error) = &stored {
            tracing::warn!(
                "The transcript refused a summary, so it is kept in the record: {error}"
            );
        }
        let own = Summary {
            text: summary.text,
            through: summary.through,
            is_complete: true,
        };
        // A message that was kept only for its place now has none.
        let is_needed = |entry: &Unwritten| {
            entry.before.is_none()
                || kept
                    .iter()
                    .any(|message| message.id() == entry.message.id())
        };
        let unwritten = self
            .record
            .unwritten()
            .iter()
            .filter(|entry| is_needed(entry));
        self.record.set_unwritten(unwritten.cloned().collect());
        if let Some(writer) = &self.writer {
            writer.retain(is_needed);
        }
        self.source
            .replace([own.to_message()].into_iter().chain(kept).collect());
        self.record
            .replace_summary((stored != Ok(Some(true))).then_some(own));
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

    /// A log that stays as it is only takes more memory.
    async fn trim_log(&self, session_id: Option<String>) {
        let claim = self.claim.as_ref().filter(|claim| claim.is_exclusive());
        if let Some((claim, id)) = claim.zip(session_id) {
            let home = claim.files().home.clone();
            _ = tokio::task::spawn_blocking(move || files::trim_log(&home, &id)).await;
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
        let is_kept = |attached: &Attached| {
            Some(&attached.session().id) == named.as_ref() && !attached.footprint.needs_renewal()
        };
        if self.slot.is_some() && !self.slot.as_ref().is_some_and(is_kept) {
            self.detach().await;
            self.trim_log(named.clone()).await;
        }
        // While writes are pending, an old session's log is a second copy of them.
        if (!self.record.is_behind() || !is_saved)
            && mem::take(&mut self.needs_sweep)
            && let Some(claim) = &self.claim
        {
            let files = claim.files().clone();
            _ = tokio::task::spawn_blocking(move || sweep_sessions(&files, named.as_deref())).await;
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
