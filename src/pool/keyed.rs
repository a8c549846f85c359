//! Values shared by key, each behind a fair lock, and retired once idle for too long or in too great a number.

use std::{
    collections::HashMap,
    hash::Hash,
    ops::{Deref, DerefMut},
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::future::join_all;
use tokio::{
    sync::{Mutex as FairMutex, MutexGuard, Notify, OwnedMutexGuard},
    time::{Instant, sleep_until},
};

pub trait Key: Clone + Eq + Hash + Send + Sync + 'static {}
impl<K: Clone + Eq + Hash + Send + Sync + 'static> Key for K {}

pub trait Retire: Send + 'static {
    fn retire(self) -> impl Future<Output = ()> + Send;
}

pub struct Keyed<K, V> {
    entries: Mutex<HashMap<K, Entry<V>>>,
    idle_ttl: Duration,
    max_idle: usize,
    released: Notify,
}

struct Entry<V> {
    cell: Arc<FairMutex<Option<V>>>,
    leases: usize,
    idle_since: Instant,
}

/// While one lives, its key's value is not retired.
pub struct Lease<K: Key, V> {
    owner: Arc<Keyed<K, V>>,
    key: K,
    cell: Arc<FairMutex<Option<V>>>,
}

/// A value that one user has to itself.
pub struct Slot<K: Key, V> {
    /// Declared first, so that it is unlocked before the lease looks at it.
    value: OwnedMutexGuard<Option<V>>,
    _lease: Option<Lease<K, V>>,
}

impl<K: Key, V> Slot<K, V> {
    /// An empty slot that has no key.
    pub fn unshared() -> Self {
        let value = Arc::new(FairMutex::new(None)).try_lock_owned();
        Self {
            value: value.expect("nobody else has it"),
            _lease: None,
        }
    }
}

impl<K: Key, V> Deref for Slot<K, V> {
    type Target = Option<V>;

    fn deref(&self) -> &Option<V> {
        &self.value
    }
}

impl<K: Key, V> DerefMut for Slot<K, V> {
    fn deref_mut(&mut self) -> &mut Option<V> {
        &mut self.value
    }
}

impl<K: Key, V: Retire> Keyed<K, V> {
    pub fn new(idle_ttl: Duration, max_idle: usize) -> Arc<Self> {
        Arc::new(Self {
            entries: Mutex::default(),
            idle_ttl,
            max_idle,
            released: Notify::new(),
        })
    }

    pub fn lease(self: &Arc<Self>, key: K) -> Lease<K, V> {
        self.lease_in(&mut self.entries.lock().unwrap(), key)
    }

    fn lease_in(self: &Arc<Self>, entries: &mut HashMap<K, Entry<V>>, key: K) -> Lease<K, V> {
        let entry = entries.entry(key.clone()).or_insert_with(|| Entry {
            cell: Arc::default(),
            leases: 0,
            idle_since: Instant::now(),
        });
        entry.leases += 1;
        Lease {
            owner: self.clone(),
            key,
            cell: entry.cell.clone(),
        }
    }

    /// Runs until it is dropped.
    pub async fn reap(self: Arc<Self>) {
        loop {
            let (due, next) = self.lease_due();
            for lease in due {
                tokio::spawn(lease.retire_if_alone());
            }
            match next {
                Some(at) => {
                    tokio::select! { () = sleep_until(at) => {}, () = self.released.notified() => {} }
                }
                None => self.released.notified().await,
            }
        }
    }

    /// Also gives the time at which the next value falls due.
    fn lease_due(self: &Arc<Self>) -> (Vec<Lease<K, V>>, Option<Instant>) {
        let mut entries = self.entries.lock().unwrap();
        let idle = entries.iter().filter(|(_, entry)| entry.leases == 0);
        let mut idle: Vec<(Instant, &K)> = idle
            .map(|(key, entry)| (entry.idle_since + self.idle_ttl, key))
            .collect();
        idle.sort_by_key(|(expiry, _)| *expiry);
        let now = Instant::now();
        let due = idle
            .partition_point(|(expiry, _)| *expiry <= now)
            .max(idle.len().saturating_sub(self.max_idle));
        let next = idle.get(due).map(|(expiry, _)| *expiry);
        let keys: Vec<K> = idle[..due].iter().map(|&(_, key)| key.clone()).collect();
        (
            keys.into_iter()
                .map(|key| self.lease_in(&mut entries, key))
                .collect(),
            next,
        )
    }

    pub async fn retire_all(self: &Arc<Self>) {
        let keys: Vec<K> = self.entries.lock().unwrap().keys().cloned().collect();
        join_all(
            keys.into_iter()
                .map(|key| async { self.lease(key).retire().await }),
        )
        .await;
    }

    /// Looks at each entry without waiting. A locked one is seen as `None`.
    pub fn survey<T>(&self, see: impl Fn(&K, Option<&V>) -> Option<T>) -> Vec<T> {
        let look = |(key, entry): (&K, &Entry<V>)| match entry.cell.try_lock() {
            Ok(value) => see(key, Some(value.as_ref()?)),
            Err(_) => see(key, None),
        };
        self.entries
            .lock()
            .unwrap()
            .iter()
            .filter_map(look)
            .collect()
    }
}

async fn retire<V: Retire>(value: &mut Option<V>) {
    if let Some(value) = value.take() {
        value.retire().await;
    }
}

impl<K: Key, V: Retire> Lease<K, V> {
    /// Waiters get the value in the order in which they asked.
    pub async fn lock(&self) -> MutexGuard<'_, Option<V>> {
        self.cell.lock().await
    }

    pub async fn into_slot(self) -> Slot<K, V> {
        Slot {
            value: self.cell.clone().lock_owned().await,
            _lease: Some(self),
        }
    }

    /// The key's value, started first if there is none or it is no longer sound.
    pub async fn get_or_start<E>(
        &self,
        is_sound: impl Fn(&V) -> bool,
        start: impl Future<Output = Result<V, E>>,
    ) -> Result<V, E>
    where
        V: Clone,
    {
        let mut value = self.lock().await;
        if let Some(sound) = value.as_ref().filter(|value| is_sound(value)) {
            return Ok(sound.clone());
        }
        retire(&mut value).await;
        Ok(value.insert(start.await?).clone())
    }

    /// Takes the value out, for the caller to end. The key's next user starts a new one.
    pub async fn take_if(&self, is_due: impl Fn(&V) -> bool) -> Option<V> {
        self.lock().await.take_if(|value| is_due(value))
    }

    /// Ends the value now. The key's next user starts a new one.
    pub async fn retire(&self) {
        retire(&mut *self.lock().await).await;
    }

    /// Holds the lock throughout, so that the key's next user starts only after the old value is gone.
    async fn retire_if_alone(self) {
        let mut value = self.lock().await;
        if self.owner.entries.lock().unwrap()[&self.key].leases == 1 {
            retire(&mut value).await;
        }
    }
}

impl<K: Key, V> Drop for Lease<K, V> {
    fn drop(&mut self) {
        let mut entries = self.owner.entries.lock().unwrap();
        let Some(entry) = entries.get_mut(&self.key) else {
            return;
        };
        entry.leases -= 1;
        entry.idle_since = Instant::now();
        if entry.leases == 0 && self.cell.try_lock().is_ok_and(|value| value.is_none()) {
            entries.remove(&self.key);
        }
        self.owner.released.notify_one();
    }
}

#[cfg(test)]
mod tests;
