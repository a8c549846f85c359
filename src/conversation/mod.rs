//! One chat: its stored record, its lock, its pending writes, the history that rebuilds it, and its reset.

mod files;
mod history;
mod journal;
mod leftovers;
mod open;
mod record;
mod reset;
mod store;
mod writer;

pub use files::ChatFiles;
pub use leftovers::remove_crash_leftovers;
pub use open::{Conversation, History, LogEnd};
pub use reset::Reset;
pub use store::{ResetHandle, Store};
