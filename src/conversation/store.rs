//! Who has a conversation, and where its record is kept: on disk or, failing that, in memory.

use std::{
    collections::HashMap,
    fs::{self, File},
    io,
    path::PathBuf,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::{files::ChatFiles, journal::Journal, record::ChatRecord};
use crate::{
    error::{Code, Error, Result},
    turn::{Message, SentForm},
};

const MAX_INCOGNITO_CHATS: usize = 4096;
const LOCK_POLL: Duration = Duration::from_millis(25);

/// What of one conversation is not on disk.
#[derive(Default)]
struct InMemory {
    /// A record that the disk refused.
    refused: Option<ChatRecord>,
    incognito: ChatRecord,
    incognito_journals: Journals,
    /// Set if the chat is incognito.
    last_turn: Option<Instant>,
}

#[derive(Clone, Default)]
pub struct Journals {
    pub messages: Arc<Journal<Message>>,
    pub sent_forms: Arc<Journal<SentForm>>,
}

/// How a reset reaches a turn, queued or running.
pub struct ResetHandle {
    files: ChatFiles,
    incognito: bool,
    is_reset: AtomicBool,
    cancel: CancellationToken,
    /// What the turn would have saved, in case the reset is rolled back.
    withheld: Mutex<Option<ChatRecord>>,
}

impl ResetHandle {
    pub fn files(&self) -> &ChatFiles {
        &self.files
    }

    fn keep_in_memory(&self, memory: &mut HashMap<ChatFiles, InMemory>, record: ChatRecord) {
        let kept = memory.entry(self.files.clone()).or_default();
        if self.incognito {
            kept.incognito = record
        } else {
            kept.refused = Some(record)
        }
    }
}

/// A conversation that a reset has moved aside, and can still put back.
pub struct SetAside {
    folder: Option<PathBuf>,
    in_memory: Option<InMemory>,
    turns: Vec<Arc<ResetHandle>>,
}

impl SetAside {
    /// Stops its turns and deletes its folder.
    pub fn discard(self) {
        self.turns.iter().for_each(|turn| turn.cancel.cancel());
        if let Some(folder) = self.folder {
            _ = fs::remove_dir_all(folder);
        }
    }
}

#[derive(Default)]
pub struct Store {
    /// Locked throughout a save and each step of a reset, which run on different threads.
    memory: Mutex<HashMap<ChatFiles, InMemory>>,
    turns: Mutex<Vec<Weak<ResetHandle>>>,
}

/// One turn's sole right to a conversation, among all processes.
pub struct Claim {
    store: Arc<Store>,
    turn: Arc<ResetHandle>,
    /// Absent when incognito, or when the disk is full.
    lock: Option<File>,
}

impl Store {
    /// From now on, a reset of the conversation fires `cancel` and keeps the turn from saving.
    pub fn register(
        &self,
        files: ChatFiles,
        incognito: bool,
        cancel: CancellationToken,
    ) -> Arc<ResetHandle> {
        let turn = Arc::new(ResetHandle {
            files,
            incognito,
            cancel,
            is_reset: false.into(),
            withheld: Mutex::default(),
        });
        let mut turns = self.turns.lock().unwrap();
        turns.retain(|turn| turn.strong_count() > 0);
        turns.push(Arc::downgrade(&turn));
        turn
    }

    pub async fn claim(
        self: &Arc<Self>,
        turn: &Arc<ResetHandle>,
        patience: Duration,
    ) -> Result<Claim> {
        let deadline = Instant::now() + patience;
        let lock = loop {
            if turn.is_reset.load(Ordering::SeqCst) {
                return Err(Error::new(
                    Code::Aborted,
                    "The conversation was reset before the turn began.",
                ));
            }
            if turn.incognito {
                break None;
            }
            match turn.files.try_occupy() {
                Ok(Some(lock)) => break Some(lock),
                Ok(None) if Instant::now() < deadline => sleep(LOCK_POLL).await,
                Ok(None) => {
                    return Err(Error::new(
                        Code::SessionBusy,
                        "Another process is running a turn of this conversation. Try again when it has ended.",
                    ));
                }
                Err(error) => {
                    tracing::warn!(
                        "Cannot store records in {}: {error}",
                        turn.files.folder().display()
                    );
                    break None;
                }
            }
        };
        Ok(Claim {
            store: self.clone(),
            turn: turn.clone(),
            lock,
        })
    }

    pub fn load(&self, files: &ChatFiles, incognito: bool) -> ChatRecord {
        let memory = self.memory.lock().unwrap();
        let record = match memory.get(files) {
            kept if incognito => kept.map(|kept| kept.incognito.clone()),
            Some(InMemory {
                refused: Some(record),
                ..
            }) => Some(record.clone()),
            _ => files.read_record(),
        };
        record.unwrap_or_default()
    }

    pub fn set_aside(&self, files: &ChatFiles, destination: PathBuf) -> io::Result<SetAside> {
        let mut memory = self.memory.lock().unwrap();
        let folder = match fs::rename(files.folder(), &destination) {
            Ok(()) => Some(destination),
            Err(error) => match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => None,
                _ => return Err(error),
            },
        };
        let all_turns = self.turns.lock().unwrap();
        let turns: Vec<_> = all_turns
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|turn| turn.files == *files)
            .collect();
        for turn in &turns {
            turn.is_reset.store(true, Ordering::SeqCst);
        }
        Ok(SetAside {
            folder,
            in_memory: memory.remove(files),
            turns,
        })
    }

    pub fn put_back(&self, files: &ChatFiles, aside: SetAside) -> io::Result<()> {
        let mut memory = self.memory.lock().unwrap();
        memory.extend(aside.in_memory.map(|kept| (files.clone(), kept)));
        for turn in &aside.turns {
            turn.is_reset.store(false, Ordering::SeqCst);
            if let Some(mut record) = turn.withheld.lock().unwrap().take() {
                // The turn deleted its session when it could not save.
                record.forget_session();
                turn.keep_in_memory(&mut memory, record);
            }
        }
        aside
            .folder
            .map_or(Ok(()), |folder| fs::rename(folder, files.folder()))
    }
}

impl Claim {
    pub fn files(&self) -> &ChatFiles {
        &self.turn.files
    }

    pub fn is_reset(&self) -> bool {
        self.turn.is_reset.load(Ordering::SeqCst)
    }

    /// Only then can no other process be about to resume the same session.
    pub fn is_exclusive(&self) -> bool {
        self.lock.is_some()
    }

    pub fn journals(&self) -> Journals {
        if self.turn.incognito {
            let mut memory = self.store.memory.lock().unwrap();
            let kept = memory.entry(self.files().clone()).or_default();
            kept.last_turn = Some(Instant::now());
            let journals = kept.incognito_journals.clone();
            forget_oldest_incognito(&mut memory);
            return journals;
        }
        Journals {
            messages: Arc::new(Journal::File(self.files().journal())),
            sent_forms: Arc::new(Journal::File(self.files().sent_forms())),
        }
    }

    pub fn load(&self) -> ChatRecord {
        self.store.load(self.files(), self.turn.incognito)
    }

    /// Never fails the turn. Returns false if the conversation was reset meanwhile.
    pub fn save(&self, record: &ChatRecord) -> bool {
        let mut memory = self.store.memory.lock().unwrap();
        if self.is_reset() {
            *self.turn.withheld.lock().unwrap() = Some(record.clone());
            return false;
        }
        if self.lock.is_some() {
            match self.files().write_record(record) {
                Ok(()) => {
                    memory.get_mut(self.files()).map(|kept| kept.refused.take());
                    return true;
                }
                // Another process has moved the folder away.
                Err(error) if error.kind() == io::ErrorKind::NotFound => return false,
                Err(error) => tracing::warn!(
                    "Keeping a record in memory, since {} refused it: {error}",
                    self.files().folder().display()
                ),
            }
        }
        self.turn.keep_in_memory(&mut memory, record.clone());
        true
    }
}

fn forget_oldest_incognito(memory: &mut HashMap<ChatFiles, InMemory>) {
    if memory.len() > MAX_INCOGNITO_CHATS {
        let ages = memory
            .iter()
            .filter(|(_, kept)| kept.refused.is_none())
            .filter_map(|(files, kept)| Some((kept.last_turn?, files)));
        if let Some((_, oldest)) = ages.min_by_key(|(last_turn, _)| *last_turn) {
            memory.remove(&oldest.clone());
        }
    }
}

impl Drop for Claim {
    /// A child that is being started holds a copy of the descriptor for a moment, and with it the lock.
    fn drop(&mut self) {
        if let Some(lock) = &self.lock {
            _ = lock.unlock();
        }
    }
}
