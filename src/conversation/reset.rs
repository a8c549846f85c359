//! Forgetting a conversation, in steps that can follow the caller's own transaction.

use std::{
    io,
    sync::{Arc, Mutex},
    time::Duration,
};

use super::{
    files::ChatFiles,
    leftovers::{aside_path, sweep_after_reset},
    store::{SetAside, Store},
};
use crate::{
    error::{Code, Error, Result},
    pool::Pool,
};

/// A tool of the running turn may be the one that asked for the reset. Past this, the clean-up goes on by itself.
const RELEASE_PATIENCE: Duration = Duration::from_secs(10);

pub struct Reset {
    pool: Arc<Pool>,
    store: Arc<Store>,
    files: ChatFiles,
    committed: Mutex<Option<SetAside>>,
}

impl Reset {
    pub fn new(pool: Arc<Pool>, store: Arc<Store>, files: ChatFiles) -> Arc<Self> {
        Arc::new(Self {
            pool,
            store,
            files,
            committed: Mutex::default(),
        })
    }

    pub fn commit(&self) -> Result<()> {
        let mut committed = self.committed.lock().unwrap();
        if committed.is_none() {
            let aside = self.store.set_aside(&self.files, aside_path(&self.files));
            *committed = Some(aside.map_err(|error| self.storage_error(&error))?);
        }
        Ok(())
    }

    pub fn rollback(&self) -> Result<()> {
        let Some(aside) = self.committed.lock().unwrap().take() else {
            return Ok(());
        };
        self.store
            .put_back(&self.files, aside)
            .map_err(|error| self.storage_error(&error))
    }

    pub async fn release(self: Arc<Self>) {
        let Some(aside) = self.committed.lock().unwrap().take() else {
            return;
        };
        _ = self.pool.tasks.spawn_blocking(|| aside.discard()).await;
        let deleting = self.pool.tasks.spawn(self.clone().delete_sessions());
        _ = tokio::time::timeout(RELEASE_PATIENCE, deleting).await;
    }

    /// Spares the session of a turn that began after the commit.
    async fn delete_sessions(self: Arc<Self>) {
        let mut slot = self.pool.lock_session(self.files.folder()).await;
        let is_named = |id: &str| {
            [false, true]
                .into_iter()
                .any(|incognito| self.store.load(&self.files, incognito).names(id))
        };
        if let Some(attached) = slot.take_if(|attached| !is_named(&attached.session().id)) {
            attached.delete().await;
        }
        let (files, attached) = (
            self.files.clone(),
            slot.as_ref().map(|attached| attached.session().id.clone()),
        );
        _ = tokio::task::spawn_blocking(move || sweep_after_reset(&files, attached.as_deref()))
            .await;
    }

    fn storage_error(&self, error: &io::Error) -> Error {
        let folder = self.files.folder();
        let message = format!(
            "Cannot move {}: {error}. Check the folder's permissions.",
            folder.display()
        );
        Error::new(Code::StorageFailed, message)
    }
}
