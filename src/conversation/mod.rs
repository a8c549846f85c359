//! One chat: its stored record, its lock, its pending writes, the history that rebuilds it, and its reset.

mod files;
mod history;
mod history_source;
mod journal;
mod leftovers;
mod open;
mod record;
mod replay;
mod reset;
mod store;
mod writer;

pub use files::{ChatFiles, count_unwritten};
pub use history::History;
pub use leftovers::remove_crash_leftovers;
pub use open::{Conversation, LogEnd};
pub use reset::Reset;
pub use store::{ResetHandle, Store};
