//! Drives a turn or a compaction: acquire a runtime, attach a session, retry, finish.
//!
//! All of it must run on one thread. `ARCHITECTURE.md` says why.

mod account;
mod budget;
mod compaction;
mod context;
mod control;
mod driver;
mod exchange;
mod plan;
mod runner;
mod spending;
mod summary_request;
#[cfg(test)]
mod tests;
mod turn;

pub use account::Accounts;
pub use budget::DEFAULT_RESULT_LIMIT;
pub use context::Callbacks;
pub use control::Control;
pub use runner::Runner;
