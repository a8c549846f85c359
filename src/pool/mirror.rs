//! Writes a turn's messages to the transcript, in order and beside the turn. A failure never fails the turn.

use tokio::{sync::mpsc, task::JoinHandle};

use super::transcript::Transcript;
use crate::turn::Message;

type Group = Vec<Message>;

pub struct Mirror {
    /// The turn holds these messages anyway, so the queue adds no bound of its own.
    groups: mpsc::UnboundedSender<Group>,
    writer: JoinHandle<Vec<Group>>,
}

impl Mirror {
    pub fn start(transcript: Transcript, mut pending: Vec<Group>) -> Self {
        let (groups, mut arriving) = mpsc::unbounded_channel();
        let writer = tokio::spawn(async move {
            while arriving.recv_many(&mut pending, usize::MAX).await > 0 {
                flush(&transcript, &mut pending).await;
            }
            flush(&transcript, &mut pending).await;
            pending
        });
        Self { groups, writer }
    }

    pub fn record(&self, group: Group) {
        _ = self.groups.send(group);
    }

    /// Tries what is left once more, and returns what is still unwritten.
    pub async fn finish(self) -> Vec<Group> {
        drop(self.groups);
        self.writer
            .await
            .unwrap_or_else(|failure| std::panic::resume_unwind(failure.into_panic()))
    }
}

/// Stops at the first failure, which keeps the order.
pub async fn flush(transcript: &Transcript, pending: &mut Vec<Group>) {
    let mut written = 0;
    for group in pending.iter() {
        if let Err(error) = transcript.append(group).await {
            tracing::warn!("A transcript write failed and stays pending: {error}");
            break;
        }
        written += 1;
    }
    pending.drain(..written);
}
