//! Where a conversation's files are. `docs/conversations.md` lists them.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::record::ChatRecord;
use same_file::Handle;

use crate::{
    auth::Agent,
    error::{Code, Error, Result},
    runtime::files::create_private_dir,
    text::{digest, random_id, to_json},
};

pub const ONE_OFF_PREFIX: &str = "openclaw-once-";
const RECORD_NAME: &str = "binding.json";

/// The caller's id is hashed, so it can hold anything.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ChatFiles {
    pub home: PathBuf,
    pub name: String,
}

pub fn chats_dir(home: &Path) -> PathBuf {
    home.join("bindings")
}

/// How many messages of a home's conversations are waiting for their transcripts.
pub fn count_unwritten(home: &Path) -> usize {
    let chats = fs::read_dir(chats_dir(home))
        .into_iter()
        .flatten()
        .flatten();
    let records = chats.filter_map(|chat| {
        let name = chat.file_name().into_string().ok()?;
        ChatFiles {
            home: home.into(),
            name,
        }
        .read_record()
    });
    let count = |record: ChatRecord| {
        record
            .unwritten()
            .iter()
            .filter(|write| !write.is_stored_late)
            .count()
    };
    records.map(count).sum()
}

impl ChatFiles {
    pub fn new(agent: &Agent, session_id: &str) -> Result<Self> {
        if session_id.trim().is_empty() {
            return Err(Error::new(
                Code::InvalidInput,
                "`sessionId` is blank. Name the conversation, or leave it out for a one-off turn.",
            ));
        }
        Ok(Self {
            home: agent.home.clone(),
            name: digest(&to_json(&(&agent.id, session_id)), 32),
        })
    }

    pub fn folder(&self) -> PathBuf {
        chats_dir(&self.home).join(&self.name)
    }

    /// Beside the folder, because Windows cannot rename a folder that holds an open file.
    pub fn lock_path(&self) -> PathBuf {
        self.folder().with_extension("lock")
    }

    /// Starts the id of each of its runtime sessions, so that they can be found without a record.
    pub fn session_prefix(&self) -> String {
        format!("openclaw-{}-", self.name)
    }

    pub fn read_record(&self) -> Option<ChatRecord> {
        ChatRecord::from_json(&fs::read(self.folder().join(RECORD_NAME)).ok()?)
    }

    /// Not synced: a record that a power cut loses only costs a rebuild.
    pub fn write_record(&self, record: &ChatRecord) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.folder())?;
        file.write_all(record.to_json().as_bytes())?;
        file.persist(self.folder().join(RECORD_NAME))?;
        Ok(())
    }

    pub fn sent_forms(&self) -> PathBuf {
        self.folder().join("sent.v1.jsonl")
    }

    pub fn journal(&self) -> PathBuf {
        self.folder().join("journal.v1.jsonl")
    }

    /// The folder is made only under the lock: to the turn that holds it, a missing folder means a reset.
    pub fn try_occupy(&self) -> io::Result<Option<File>> {
        create_private_dir(&chats_dir(&self.home))?;
        self.try_lock()?
            .map(|lock| create_private_dir(&self.folder()).map(|()| lock))
            .transpose()
    }

    /// `None` while another process, or another pool, has the conversation.
    pub fn try_lock(&self) -> io::Result<Option<File>> {
        let file = File::create(self.lock_path())?;
        match file.try_lock() {
            Ok(()) => {
                // A reset may have removed the file between the two steps, and a turn may have made another.
                let locked = Handle::from_file(file.try_clone()?)?;
                let is_current =
                    Handle::from_path(self.lock_path()).is_ok_and(|named| named == locked);
                Ok(is_current.then_some(file))
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

pub fn new_session_id(files: Option<&ChatFiles>) -> String {
    files.map_or(ONE_OFF_PREFIX.into(), ChatFiles::session_prefix) + &random_id()
}
