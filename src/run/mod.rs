//! Drives a turn or a compaction: acquire a runtime, attach a session, retry, finish.
//!
//! All of it must run on one thread. `ARCHITECTURE.md` says why.

mod account;
mod compaction;
mod context;
mod control;
mod driver;
mod plan;
mod runner;
#[cfg(test)]
mod tests;
mod tries;
mod turn;

pub use account::Accounts;
pub use context::Callbacks;
pub use control::Control;
pub use plan::DEFAULT_RESULT_LIMIT;
pub use runner::Runner;
