//! Writes a turn's messages to the transcript, in order and beside the turn. A failure never fails the turn.

use std::{
    mem,
    sync::{Arc, Mutex},
};

use tokio::{sync::mpsc, task::JoinHandle};

use crate::{
    api::{Transcript, promptly},
    turn::Message,
};

type Group = Vec<Message>;

pub struct TranscriptWriter {
    /// Outside the writer, so that a write which hangs can be given up with nothing lost.
    pending: Arc<Mutex<Vec<Group>>>,
    wake: mpsc::Sender<()>,
    writer: JoinHandle<()>,
}

impl TranscriptWriter {
    pub fn start(transcript: Arc<dyn Transcript>, pending: Vec<Group>) -> Self {
        let pending = Arc::new(Mutex::new(pending));
        let (wake, mut woken) = mpsc::channel(1);
        let queue = pending.clone();
        let writer = tokio::spawn(async move {
            while woken.recv().await.is_some() {
                flush(&*transcript, &queue).await;
            }
            flush(&*transcript, &queue).await;
        });
        Self {
            pending,
            wake,
            writer,
        }
    }

    pub fn record(&self, group: Group) {
        self.pending.lock().unwrap().push(group);
        _ = self.wake.try_send(());
    }

    /// Tries what is left once more, until `patience` ends, and returns what is still unwritten.
    pub async fn finish(mut self, patience: impl Future<Output = ()>) -> Vec<Group> {
        drop(self.wake);
        tokio::select! { _ = &mut self.writer => {}, () = patience => self.writer.abort() }
        mem::take(&mut self.pending.lock().unwrap())
    }
}

/// Stops at the first failure, which keeps the order.
async fn flush(transcript: &dyn Transcript, pending: &Mutex<Vec<Group>>) {
    let next = || pending.lock().unwrap().first().cloned();
    while let Some(group) = next() {
        if let Err(error) = promptly(transcript.append(&group)).await {
            return tracing::warn!("A transcript write failed and stays pending: {error}");
        }
        pending.lock().unwrap().remove(0);
    }
}
