//! Writes a turn's messages to the transcript, in order and beside the turn. A failure never fails the turn.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::{
    sync::{mpsc, oneshot},
    task::JoinHandle,
    time::Instant,
};

use super::record::Unwritten;
use crate::{
    api::{FullTranscript, promptly},
    turn::Message,
};

/// How often a message is refused in a row before later ones are tried without it.
const TRIES_BEFORE_SKIPPING: usize = 3;
/// Bounds the search for a message that a failing transcript does take.
const SEARCH_TIME: Duration = Duration::from_secs(5);

/// Resolves once a message's write has been tried, with whether the transcript has it.
pub type Receipt = oneshot::Receiver<bool>;

pub struct TranscriptWriter {
    queue: Arc<Queue>,
    requests: mpsc::UnboundedSender<oneshot::Sender<bool>>,
    task: JoinHandle<()>,
}

struct Queue {
    transcript: Arc<dyn FullTranscript>,
    /// Outside the task, so that a write which hangs can be given up with nothing lost.
    unwritten: Mutex<Vec<Unwritten>>,
}

impl TranscriptWriter {
    pub fn start(transcript: Arc<dyn FullTranscript>, unwritten: Vec<Unwritten>) -> Self {
        let queue = Arc::new(Queue {
            transcript,
            unwritten: Mutex::new(unwritten),
        });
        let (requests, received) = mpsc::unbounded_channel();
        Self {
            task: tokio::spawn(queue.clone().serve(received)),
            queue,
            requests,
        }
    }

    pub fn write(&self, message: Message) -> Receipt {
        self.queue.unwritten.lock().unwrap().push(message.into());
        self.receipt()
    }

    /// For all that has been given so far.
    pub fn receipt(&self) -> Receipt {
        let (sender, receipt) = oneshot::channel();
        _ = self.requests.send(sender);
        receipt
    }

    pub fn unwritten(&self) -> Vec<Unwritten> {
        self.queue.unwritten.lock().unwrap().clone()
    }

    pub fn retain(&self, is_needed: impl Fn(&Unwritten) -> bool) {
        self.queue.unwritten.lock().unwrap().retain(is_needed);
    }

    /// Tries what is left once more, until `give_up` ends, and returns what is still unwritten.
    pub async fn finish(self, give_up: impl Future<Output = ()>) -> Vec<Unwritten> {
        let Self {
            queue,
            requests,
            mut task,
        } = self;
        drop(requests);
        tokio::select! { _ = &mut task => {}, () = give_up => task.abort() }
        std::mem::take(&mut queue.unwritten.lock().unwrap())
    }
}

impl Queue {
    async fn serve(self: Arc<Self>, mut requests: mpsc::UnboundedReceiver<oneshot::Sender<bool>>) {
        let mut receipts = vec![];
        // After a write that took all its time, tools do not wait for another.
        let mut is_hanging = false;
        while requests.recv_many(&mut receipts, usize::MAX).await > 0 {
            let began = Instant::now();
            let is_stored = !is_hanging && self.write_in_order().await;
            is_hanging |= !is_stored && began.elapsed() > SEARCH_TIME;
            receipts
                .drain(..)
                .for_each(|receipt| _ = receipt.send(is_stored));
        }
        self.write_all_that_can_be().await;
        self.take_snapshots().await;
    }

    /// Stops at the first failure. Returns whether there was none.
    async fn write_in_order(&self) -> bool {
        while let Some(next) = self.find(|unwritten| unwritten.before.is_none()) {
            if !self.try_write(&next).await {
                self.take_snapshots().await;
                return false;
            }
        }
        true
    }

    /// A message that is refused while later ones are taken stays here, with its place, and holds up no other.
    async fn write_all_that_can_be(&self) {
        let began = Instant::now();
        let all = self.unwritten.lock().unwrap().clone();
        let mut refused: Vec<String> = vec![];
        for next in all.into_iter().filter(|entry| !entry.is_stored_late) {
            if self.try_each_form(&next, began).await {
                let skipped = std::mem::take(&mut refused);
                for unwritten in self.unwritten.lock().unwrap().iter_mut() {
                    if skipped.iter().any(|id| id == unwritten.message.id()) {
                        unwritten
                            .before
                            .get_or_insert_with(|| next.message.id().into());
                    }
                }
            } else if began.elapsed() > SEARCH_TIME {
                return;
            } else {
                refused.push(next.message.id().into());
            }
        }
    }

    async fn try_each_form(&self, unwritten: &Unwritten, began: Instant) -> bool {
        // Only a message that is known to be the cause is tried without its images and snapshot.
        let plain = unwritten.before.is_some().then(|| {
            let mut plain = Unwritten::from(unwritten.message.clone());
            plain.message.images_mut().map(std::mem::take);
            plain
        });
        for form in [unwritten; TRIES_BEFORE_SKIPPING].into_iter().chain(&plain) {
            if self.try_write(form).await {
                return true;
            }
            if began.elapsed() > SEARCH_TIME {
                break;
            }
        }
        false
    }

    async fn try_write(
        &self,
        Unwritten {
            message, snapshot, ..
        }: &Unwritten,
    ) -> bool {
        let written = promptly(
            self.transcript
                .append(std::slice::from_ref(message), snapshot),
        )
        .await;
        match &written {
            Ok(()) => self.unwritten.lock().unwrap().retain_mut(|other| {
                other.is_stored_late |= other.message.id() == message.id();
                !other.is_stored_late || other.before.is_some()
            }),
            Err(error) => tracing::warn!("A transcript write failed and stays pending: {error}"),
        }
        written.is_ok()
    }

    async fn take_snapshots(&self) {
        let all = self.unwritten.lock().unwrap().clone();
        for Unwritten { message, .. } in all
            .into_iter()
            .filter(|unwritten| unwritten.snapshot.is_none())
        {
            let Ok(Some(snapshot)) = promptly(self.transcript.snapshot(&message)).await else {
                continue;
            };
            let mut all = self.unwritten.lock().unwrap();
            if let Some(unwritten) = all
                .iter_mut()
                .find(|other| other.message.id() == message.id())
            {
                unwritten.snapshot = Some(snapshot);
            }
        }
    }

    fn find(&self, is_wanted: impl Fn(&&Unwritten) -> bool) -> Option<Unwritten> {
        self.unwritten
            .lock()
            .unwrap()
            .iter()
            .find(is_wanted)
            .cloned()
    }
}
