//! Forgetting a conversation, in steps that can follow the caller's own transaction.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, atomic::Ordering},
    time::{Duration, UNIX_EPOCH},
};

use super::{
    Pool,
    bindings::{Address, bindings_dir},
    request::parse_address,
    store::{Tenure, Unsaved},
};
use crate::{
    error::{Code, Error, Result},
    runtime::state,
    text::random_id,
};

/// A tool of the running turn may be the one that asked for the reset. Past this, the clean-up goes on by itself.
const RELEASE_PATIENCE: Duration = Duration::from_secs(10);

/// A moved folder's extension starts with this and the time.
const ASIDE: &str = "removed-";
/// No caller's transaction stays open this long.
const ABANDONED_AFTER_SECONDS: u64 = 600;

pub struct Reset {
    pool: Arc<Pool>,
    address: Address,
    committed: Mutex<Option<Removed>>,
}

struct Removed {
    folder: Option<PathBuf>,
    unsaved: Option<Unsaved>,
    tenures: Vec<Arc<Tenure>>,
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
        let aside = self.address.folder().with_extension(format!(
            "{ASIDE}{}-{}",
            now_in_seconds(),
            random_id()
        ));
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
        let tenures = self.pool.store.tenures_of(&self.address);
        tenures
            .iter()
            .for_each(|tenure| tenure.revoked.store(true, Ordering::SeqCst));
        *committed = Some(Removed {
            folder,
            unsaved: unsaved.remove(&self.address),
            tenures,
        });
        Ok(())
    }

    pub fn rollback(&self) -> Result<()> {
        let Some(removed) = self.committed.lock().unwrap().take() else {
            return Ok(());
        };
        let mut unsaved = self.pool.store.unsaved.lock().unwrap();
        unsaved.extend(removed.unsaved.map(|kept| (self.address.clone(), kept)));
        removed
            .tenures
            .iter()
            .for_each(|tenure| tenure.reinstate(&mut unsaved));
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
            .tenures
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
    let is_bound = |id: &str| {
        [false, true]
            .into_iter()
            .filter_map(|incognito| pool.store.load(&address, incognito).session)
            .any(|bound| bound.id == id)
    };
    if let Some(attached) = slot.take_if(|attached| !is_bound(&attached.session.id)) {
        attached.delete().await;
    }
    remove_leftovers(
        &address,
        slot.as_ref().map(|attached| attached.session.id.clone()),
    );
}

fn remove_leftovers(address: &Address, attached: Option<String>) {
    // A turn in another process finds that it cannot save, and cleans up after itself.
    let lock = address.try_lock();
    if matches!(lock, Ok(None)) {
        return;
    }
    sweep(
        address,
        attached
            .or_else(|| Some(address.read_binding()?.session?.id))
            .as_deref(),
    );
    if !address.folder().exists() {
        _ = fs::remove_file(address.lock_path());
    }
}

/// Finishes the resets that a crash cut off between their commit and their release.
pub fn finish_abandoned(home: &Path) {
    for entry in fs::read_dir(bindings_dir(home))
        .into_iter()
        .flatten()
        .flatten()
    {
        let abandoned = entry.file_name().to_str().and_then(|file_name| {
            let (name, extension) = file_name.split_once('.')?;
            let moved_at: u64 = extension
                .strip_prefix(ASIDE)?
                .split_once('-')?
                .0
                .parse()
                .ok()?;
            (now_in_seconds().saturating_sub(moved_at) > ABANDONED_AFTER_SECONDS).then(|| Address {
                home: home.into(),
                name: name.into(),
            })
        });
        if let Some(address) = abandoned {
            remove_leftovers(&address, None);
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn now_in_seconds() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

/// Removes the conversation's runtime sessions, but for one.
pub fn sweep(address: &Address, keep: Option<&str>) {
    let prefix = address.session_prefix();
    state::remove_sessions(&address.home, |id, _| {
        id.starts_with(&prefix) && Some(id) != keep
    });
}
