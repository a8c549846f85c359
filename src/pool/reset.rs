//! Forgetting a conversation, in steps that can follow the caller's own transaction.

use std::{
    fs, io,
    path::PathBuf,
    sync::{Arc, Mutex, atomic::Ordering},
    time::Duration,
};

use super::{
    Pool,
    request::parse_address,
    store::{Address, Tenure, Unsaved},
};
use crate::{
    error::{Code, Error, Result},
    runtime::state,
    text::random_id,
};

/// A tool of the running turn may be the one that asked for the reset. Past this, the clean-up goes on by itself.
const RELEASE_PATIENCE: Duration = Duration::from_secs(10);

pub struct Reset {
    pool: Arc<Pool>,
    address: Address,
    committed: Mutex<Option<Removed>>,
}

struct Removed {
    folder: Option<PathBuf>,
    unsaved: Option<Unsaved>,
    tenure: Option<Arc<Tenure>>,
}

impl Reset {
    pub fn prepare(pool: &Arc<Pool>, location: &str) -> Result<Self> {
        pool.check_open()?;
        Ok(Self {
            pool: pool.clone(),
            address: parse_address(location)?,
            committed: Mutex::default(),
        })
    }

    pub fn commit(&self) -> Result<()> {
        let mut committed = self.committed.lock().unwrap();
        if committed.is_some() {
            return Ok(());
        }
        // Held throughout, so that a running turn cannot save between the steps.
        let mut unsaved = self.pool.store.unsaved.lock().unwrap();
        let aside = self
            .address
            .folder()
            .with_extension(format!("removed-{}", random_id()));
        let folder = match fs::rename(self.address.folder(), &aside) {
            Ok(()) => Some(aside),
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                None
            }
            Err(error) => return Err(self.storage_error(&error)),
        };
        let tenure = self
            .pool
            .store
            .tenures
            .lock()
            .unwrap()
            .get(&self.address)
            .cloned();
        tenure
            .iter()
            .for_each(|tenure| tenure.revoked.store(true, Ordering::SeqCst));
        *committed = Some(Removed {
            folder,
            unsaved: unsaved.remove(&self.address),
            tenure,
        });
        Ok(())
    }

    pub fn rollback(&self) -> Result<()> {
        let Some(removed) = self.committed.lock().unwrap().take() else {
            return Ok(());
        };
        self.pool.store.unsaved.lock().unwrap().extend(
            removed
                .unsaved
                .map(|unsaved| (self.address.clone(), unsaved)),
        );
        removed
            .tenure
            .iter()
            .for_each(|tenure| tenure.revoked.store(false, Ordering::SeqCst));
        removed
            .folder
            .map_or(Ok(()), |aside| fs::rename(aside, self.address.folder()))
            .map_err(|error| self.storage_error(&error))
    }

    pub async fn release(&self) {
        let Some(removed) = self.committed.lock().unwrap().take() else {
            return;
        };
        removed
            .tenure
            .iter()
            .for_each(|tenure| tenure.cancel.cancel());
        if let Some(aside) = removed.folder {
            _ = fs::remove_dir_all(aside);
        }
        let clean_up = self
            .pool
            .tasks
            .spawn(clean_up(self.pool.clone(), self.address.clone()));
        _ = tokio::time::timeout(RELEASE_PATIENCE, clean_up).await;
    }

    fn storage_error(&self, error: &io::Error) -> Error {
        Error::new(
            Code::StorageFailed,
            format!(
                "Cannot move {}: {error}. Check the folder's permissions.",
                self.address.folder().display()
            ),
        )
    }
}

/// Spares the session of a turn that began after the commit.
async fn clean_up(pool: Arc<Pool>, address: Address) {
    let lease = pool.sessions.lease(address.clone());
    let mut slot = lease.lock().await;
    let bound = pool.store.load(&address).session.map(|session| session.id);
    if let Some(attached) = slot.take_if(|attached| Some(&attached.session.id) != bound.as_ref()) {
        attached.delete().await;
    }
    // A turn in another process finds that it cannot save, and cleans up after itself.
    let lock = address.try_lock();
    if matches!(lock, Ok(None)) {
        return;
    }
    sweep(&address, bound.as_deref());
    if !address.folder().exists() {
        _ = fs::remove_file(address.lock_path());
    }
}

/// Removes the conversation's runtime sessions, but for one.
pub fn sweep(address: &Address, keep: Option<&str>) {
    let prefix = address.session_prefix();
    state::remove_sessions(&address.home, |id, _| {
        id.starts_with(&prefix) && Some(id) != keep
    });
}
