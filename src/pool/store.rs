//! Who has a conversation, and where its binding is kept: on disk or, failing that, in memory.

use std::{
    collections::HashMap,
    fs::File,
    io,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::bindings::{Address, Binding};
use crate::{
    error::{Code, Error, Result},
    turn::Message,
};

const LOCK_POLL: Duration = Duration::from_millis(25);

/// What is not on disk.
#[derive(Default)]
pub struct Unsaved {
    /// A binding that the disk refused.
    pub refused: Option<Binding>,
    incognito: Binding,
    incognito_journal: Arc<Mutex<Vec<Message>>>,
}

/// How a reset reaches a turn, queued or running.
pub struct Tenure {
    address: Address,
    incognito: bool,
    pub revoked: AtomicBool,
    pub cancel: CancellationToken,
    /// What the turn would have saved, in case the reset is rolled back.
    withheld: Mutex<Option<Binding>>,
}

impl Tenure {
    fn keep_in_memory(&self, unsaved: &mut HashMap<Address, Unsaved>, binding: Binding) {
        let unsaved = unsaved.entry(self.address.clone()).or_default();
        if self.incognito {
            unsaved.incognito = binding
        } else {
            unsaved.refused = Some(binding)
        }
    }

    pub fn reinstate(&self, unsaved: &mut HashMap<Address, Unsaved>) {
        self.revoked.store(false, Ordering::SeqCst);
        if let Some(binding) = self.withheld.lock().unwrap().take() {
            self.keep_in_memory(
                unsaved,
                Binding {
                    session: None,
                    ..binding
                },
            );
        }
    }
}

#[derive(Default)]
pub struct Store {
    pub(super) unsaved: Mutex<HashMap<Address, Unsaved>>,
    tenures: Mutex<Vec<Weak<Tenure>>>,
}

/// One turn's sole right to a conversation, among all processes.
pub struct Claim {
    store: Arc<Store>,
    tenure: Arc<Tenure>,
    /// Absent when incognito, or when the disk is full.
    lock: Option<File>,
}

impl Store {
    pub fn enlist(
        &self,
        address: &Address,
        incognito: bool,
        cancel: &CancellationToken,
    ) -> Arc<Tenure> {
        let (address, cancel) = (address.clone(), cancel.clone());
        let tenure = Arc::new(Tenure {
            address,
            incognito,
            cancel,
            revoked: false.into(),
            withheld: Mutex::default(),
        });
        let mut tenures = self.tenures.lock().unwrap();
        tenures.retain(|tenure| tenure.strong_count() > 0);
        tenures.push(Arc::downgrade(&tenure));
        tenure
    }

    pub fn tenures_of(&self, address: &Address) -> Vec<Arc<Tenure>> {
        self.tenures
            .lock()
            .unwrap()
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|tenure| tenure.address == *address)
            .collect()
    }

    pub async fn claim(
        self: &Arc<Self>,
        tenure: &Arc<Tenure>,
        patience: Duration,
    ) -> Result<Claim> {
        let (address, deadline) = (&tenure.address, Instant::now() + patience);
        let lock = loop {
            if tenure.revoked.load(Ordering::SeqCst) {
                return Err(Error::new(
                    Code::Aborted,
                    "The conversation was reset before the turn began.",
                ));
            }
            if tenure.incognito {
                break None;
            }
            match address.try_occupy() {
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
        Ok(Claim {
            store: self.clone(),
            tenure: tenure.clone(),
            lock,
        })
    }

    pub fn load(&self, address: &Address, incognito: bool) -> Binding {
        let in_memory = self
            .unsaved
            .lock()
            .unwrap()
            .get(address)
            .and_then(|unsaved| {
                if incognito {
                    Some(unsaved.incognito.clone())
                } else {
                    unsaved.refused.clone()
                }
            });
        in_memory
            .or_else(|| address.read_binding().filter(|_| !incognito))
            .unwrap_or_default()
    }
}

impl Claim {
    pub fn address(&self) -> &Address {
        &self.tenure.address
    }

    /// Only then can no other process be about to resume the same session.
    pub fn is_exclusive(&self) -> bool {
        self.lock.is_some()
    }

    pub fn memory_journal(&self) -> Arc<Mutex<Vec<Message>>> {
        self.store
            .unsaved
            .lock()
            .unwrap()
            .entry(self.address().clone())
            .or_default()
            .incognito_journal
            .clone()
    }

    /// Never fails the turn. Returns false if the conversation was reset meanwhile.
    pub fn save(&self, binding: &Binding) -> bool {
        let (mut unsaved, address) = (self.store.unsaved.lock().unwrap(), self.address());
        if self.tenure.revoked.load(Ordering::SeqCst) {
            *self.tenure.withheld.lock().unwrap() = Some(binding.clone());
            return false;
        }
        if self.lock.is_some() {
            match address.write_binding(binding) {
                Ok(()) => {
                    unsaved
                        .get_mut(address)
                        .map(|unsaved| unsaved.refused.take());
                    return true;
                }
                // Another process has moved the folder away.
                Err(error) if error.kind() == io::ErrorKind::NotFound => return false,
                Err(error) => tracing::warn!(
                    "Keeping a binding in memory, since {} refused it: {error}",
                    address.folder().display()
                ),
            }
        }
        self.tenure.keep_in_memory(&mut unsaved, binding.clone());
        true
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
