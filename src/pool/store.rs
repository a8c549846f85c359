//! Bindings: which runtime session caches which conversation, and up to where. `docs/conversations.md` has the format.

use std::{
    collections::HashMap,
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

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
const LOCK_POLL: Duration = Duration::from_millis(25);

/// Where a conversation's files are. The caller's id is hashed, so it can hold anything.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub home: PathBuf,
    name: String,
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
        self.home.join("bindings").join(&self.name)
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
    fn write_binding(&self, binding: &Binding) -> io::Result<()> {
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

/// What cannot go to disk: all of an incognito conversation, and a binding that the disk refused.
#[derive(Default)]
pub struct Unsaved {
    binding: Option<Binding>,
    pub journal: Arc<Mutex<Vec<Message>>>,
}

/// How a reset reaches the turn that has the conversation.
pub struct Tenure {
    pub revoked: AtomicBool,
    pub cancel: CancellationToken,
}

#[derive(Default)]
pub struct Store {
    pub(super) unsaved: Mutex<HashMap<Address, Unsaved>>,
    pub(super) tenures: Mutex<HashMap<Address, Arc<Tenure>>>,
}

/// One turn's sole right to a conversation, among all processes.
pub struct Claim {
    store: Arc<Store>,
    pub address: Address,
    tenure: Arc<Tenure>,
    /// Absent when incognito, or when the disk is full.
    lock: Option<File>,
}

impl Store {
    pub async fn claim(
        self: &Arc<Self>,
        address: &Address,
        incognito: bool,
        cancel: &CancellationToken,
        patience: Duration,
    ) -> Result<Claim> {
        let deadline = Instant::now() + patience;
        let lock = loop {
            if incognito {
                break None;
            }
            match create_private_dir(&address.folder()).and_then(|()| address.try_lock()) {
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
                        "Cannot store bindings in {}: {error}",
                        address.folder().display()
                    );
                    break None;
                }
            }
        };
        let tenure = Arc::new(Tenure {
            revoked: AtomicBool::new(false),
            cancel: cancel.clone(),
        });
        self.tenures
            .lock()
            .unwrap()
            .insert(address.clone(), tenure.clone());
        Ok(Claim {
            store: self.clone(),
            address: address.clone(),
            tenure,
            lock,
        })
    }

    pub fn load(&self, address: &Address) -> Binding {
        let unsaved = self
            .unsaved
            .lock()
            .unwrap()
            .get(address)
            .and_then(|unsaved| unsaved.binding.clone());
        unsaved
            .or_else(|| address.read_binding())
            .unwrap_or_default()
    }
}

impl Claim {
    /// Only then can no other process be about to resume the same session.
    pub fn is_exclusive(&self) -> bool {
        self.lock.is_some()
    }

    pub fn memory_journal(&self) -> Arc<Mutex<Vec<Message>>> {
        self.store
            .unsaved
            .lock()
            .unwrap()
            .entry(self.address.clone())
            .or_default()
            .journal
            .clone()
    }

    /// Never fails the turn. Returns false if the conversation was reset meanwhile, and nothing is kept.
    pub fn save(&self, binding: &Binding) -> bool {
        let mut unsaved = self.store.unsaved.lock().unwrap();
        if self.tenure.revoked.load(Ordering::SeqCst) {
            return false;
        }
        if self.lock.is_some() {
            match self.address.write_binding(binding) {
                Ok(()) => {
                    unsaved.remove(&self.address);
                    return true;
                }
                // Another process has moved the folder away.
                Err(error) if error.kind() == io::ErrorKind::NotFound => return false,
                Err(error) => tracing::warn!(
                    "Keeping a binding in memory, since {} refused it: {error}",
                    self.address.folder().display()
                ),
            }
        }
        unsaved.entry(self.address.clone()).or_default().binding = Some(binding.clone());
        true
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.store.tenures.lock().unwrap().remove(&self.address);
        // A child that is being started holds a copy of the descriptor for a moment, and with it the lock.
        if let Some(lock) = &self.lock {
            _ = lock.unlock();
        }
    }
}

pub fn new_session_id(address: Option<&Address>) -> String {
    address.map_or(ONE_OFF_PREFIX.into(), Address::session_prefix) + &random_id()
}
