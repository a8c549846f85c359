//! Bindings: which runtime session caches which conversation, and up to where. `docs/conversations.md` has the format.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    auth::Agent,
    error::{Code, Error, Result},
    json::to_json,
    runtime::state::create_private_dir,
    text::{digest, random_id},
    turn::{Message, carry::Summary},
};

pub const ONE_OFF_PREFIX: &str = "openclaw-once-";
const FORMAT_VERSION: u32 = 1;

/// Where a conversation's files are. The caller's id is hashed, so it can hold anything.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub home: PathBuf,
    pub name: String,
}

pub fn bindings_dir(home: &Path) -> PathBuf {
    home.join("bindings")
}

impl Address {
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
        bindings_dir(&self.home).join(&self.name)
    }

    /// Beside the folder, because Windows cannot rename a folder that holds an open file.
    pub fn lock_path(&self) -> PathBuf {
        self.folder().with_extension("lock")
    }

    /// Starts the id of each of its runtime sessions, so that they can be found without a binding.
    pub fn session_prefix(&self) -> String {
        format!("openclaw-{}-", self.name)
    }

    pub fn read_binding(&self) -> Option<Binding> {
        let json = fs::read(self.folder().join("binding.json")).ok()?;
        serde_json::from_slice::<Stored<Binding>>(&json)
            .ok()
            .filter(|stored| stored.version == FORMAT_VERSION)
            .map(|stored| stored.binding)
    }

    /// Not synced: a binding that a power cut loses only costs a rebuild.
    pub fn write_binding(&self, binding: &Binding) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(self.folder())?;
        file.write_all(
            to_json(&Stored {
                version: FORMAT_VERSION,
                binding,
            })
            .as_bytes(),
        )?;
        file.persist(self.folder().join("binding.json"))?;
        Ok(())
    }

    /// The folder is made only under the lock: to the turn that holds it, a missing folder means a reset.
    pub fn try_occupy(&self) -> io::Result<Option<File>> {
        create_private_dir(&bindings_dir(&self.home))?;
        self.try_lock()?
            .map(|lock| create_private_dir(&self.folder()).map(|()| lock))
            .transpose()
    }

    /// `None` while another process, or another pool, has the conversation.
    pub fn try_lock(&self) -> io::Result<Option<File>> {
        let file = File::create(self.lock_path())?;
        match file.try_lock() {
            // A reset may have removed the file between the two steps.
            Ok(()) => Ok(self.lock_path().exists().then_some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<B> {
    version: u32,
    #[serde(flatten)]
    binding: B,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Binding {
    /// Present only while the session holds exactly what the transcript does.
    pub session: Option<BoundSession>,
    pub summary: Option<Summary>,
    /// Groups that the transcript has not taken yet.
    pub pending: Vec<Vec<Message>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BoundSession {
    pub id: String,
    pub lineage: String,
    pub cursor: String,
    pub last_event_id: String,
    pub last_message_id: String,
}

pub fn new_session_id(address: Option<&Address>) -> String {
    address.map_or(ONE_OFF_PREFIX.into(), Address::session_prefix) + &random_id()
}
