//! The core of `@openclaw/copilot`. `ARCHITECTURE.md` has the code map and the invariants.

pub mod auth;
pub mod error;
pub mod failure;
pub mod provider;
pub mod text;
