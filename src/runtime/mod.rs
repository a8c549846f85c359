//! The Copilot runtime: finding it, running it and speaking its JSON-RPC.

mod connection;
pub mod event;
pub mod frame;
mod launch;
mod listeners;
mod locate;
mod no_disk;
mod process;
pub mod session;
pub mod state;

pub use launch::{Identity, Launch};
pub use listeners::Subscription;
pub use locate::{fingerprint, locate};
pub use process::{Runtime, RuntimeInfo};
