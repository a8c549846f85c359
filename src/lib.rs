//! The core of `@openclaw/copilot`. `ARCHITECTURE.md` has the code map and the invariants.

pub mod error;
