//! The Copilot runtime: finding it, running it and speaking its JSON-RPC.

pub mod account;
mod connection;
pub mod effort;
pub mod event;
pub mod event_log;
pub mod files;
pub mod frame;
mod launch;
mod listeners;
mod locate;
mod model_info;
mod no_disk;
mod process;
pub mod session;

pub use launch::{Launch, Link};
pub use listeners::Subscription;
pub use locate::{RuntimeFingerprint, fingerprint, locate};
pub use model_info::CopilotModelInfo;
pub use process::{Runtime, RuntimeInfo};
