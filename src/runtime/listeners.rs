//! Which turn hears which session, and hears each event once.

use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, RandomState},
    mem,
    sync::{Arc, Mutex},
};

use tokio::{sync::mpsc, time::Instant};

use super::event::Event;

/// A turn never waits while it listens, so only a flood fills this.
const MAX_QUEUED_EVENTS: usize = 1 << 16;
/// Ids are remembered for this turn and the one before, and for at least this many events.
const MIN_REMEMBERED_IDS: usize = 256;

/// A session's events, until it is dropped. It ends early if the runtime is lost or the queue overflows.
pub struct Subscription {
    pub events: mpsc::Receiver<Event>,
    last_heard: Arc<Mutex<Instant>>,
}

impl Subscription {
    /// Counts the events that are skipped too: a model that streams long tool arguments is not silent.
    pub fn last_heard(&self) -> Instant {
        *self.last_heard.lock().unwrap()
    }
}

#[derive(Default)]
struct Listener {
    turn: Option<(mpsc::Sender<Event>, Arc<Mutex<Instant>>)>,
    seen: HashSet<u64>,
    seen_before: HashSet<u64>,
}

#[derive(Default)]
pub struct Listeners {
    sessions: HashMap<String, Listener>,
    hasher: RandomState,
}

impl Listeners {
    pub fn subscribe(&mut self, session_id: &str) -> Subscription {
        let listener = self.sessions.entry(session_id.into()).or_default();
        if listener.seen.len() >= MIN_REMEMBERED_IDS {
            listener.seen_before = mem::take(&mut listener.seen);
        }
        let (sender, events) = mpsc::channel(MAX_QUEUED_EVENTS);
        let last_heard = Arc::new(Mutex::new(Instant::now()));
        listener.turn = Some((sender, last_heard.clone()));
        Subscription { events, last_heard }
    }

    pub fn forget(&mut self, session_id: &str) {
        self.sessions.remove(session_id);
    }

    pub fn any_listening(&self) -> bool {
        self.sessions.values().any(|listener| {
            listener
                .turn
                .as_ref()
                .is_some_and(|(sender, _)| !sender.is_closed())
        })
    }

    pub fn touch(&self, session_id: &str) {
        if let Some((_, last_heard)) = self
            .sessions
            .get(session_id)
            .and_then(|listener| listener.turn.as_ref())
        {
            *last_heard.lock().unwrap() = Instant::now();
        }
    }

    /// Under load the runtime sends events again, with the same id, even after the turn's end.
    pub fn is_repeat(&mut self, session_id: &str, event_id: &str) -> bool {
        let id = self.hasher.hash_one(event_id);
        self.sessions
            .get_mut(session_id)
            .is_some_and(|listener| listener.seen_before.contains(&id) || !listener.seen.insert(id))
    }

    /// Gives the event back if no turn is listening.
    pub fn deliver(&mut self, session_id: &str, event: Event) -> Option<Event> {
        let Some(listener) = self.sessions.get_mut(session_id) else {
            return Some(event);
        };
        let Some((sender, _)) = &listener.turn else {
            return Some(event);
        };
        let refused = sender.try_send(event).err()?;
        listener.turn = None;
        Some(refused.into_inner())
    }
}
