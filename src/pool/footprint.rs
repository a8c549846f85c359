//! An estimate of what an attached session costs its runtime in memory.
//!
//! The runtime keeps a copy of the whole request for each model call, until the session is detached. The figures are
//! measured.

use crate::turn::Message;

const BYTES_PER_MESSAGE: u64 = 750;
const BYTES_PER_TOKEN: u64 = 5;
/// The system message and the tools.
const BYTES_PER_CALL: u64 = 64 << 10;
const RENEWAL_BYTES: u64 = 6 << 20;
/// A renewal costs a resume, so even the largest session stays this long.
const MIN_CALLS: u64 = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    pub history_bytes: u64,
    copied_bytes: u64,
    calls: u64,
}

impl Footprint {
    pub fn new(history_bytes: u64) -> Self {
        Self {
            history_bytes,
            ..Self::default()
        }
    }

    pub fn of(history: &[Message]) -> Self {
        Self::new(history.iter().map(bytes_of).sum())
    }

    pub fn add(&mut self, message: &Message) {
        if let Message::Assistant(_) = message {
            self.copied_bytes += BYTES_PER_CALL + self.history_bytes;
            self.calls += 1;
        }
        self.history_bytes += bytes_of(message);
    }

    pub fn needs_renewal(self) -> bool {
        self.copied_bytes > RENEWAL_BYTES && self.calls >= MIN_CALLS
    }
}

fn bytes_of(message: &Message) -> u64 {
    BYTES_PER_MESSAGE + BYTES_PER_TOKEN * message.tokens()
}
