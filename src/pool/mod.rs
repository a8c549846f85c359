//! Shared runtimes and attached sessions, their eviction, and statistics.

mod attached;
mod footprint;
mod keyed;
mod runtimes;
mod shared;

pub use attached::{Attached, CLOSE_PATIENCE, SessionSpec};
pub use footprint::Footprint;
pub use runtimes::{Acquired, Launcher, RuntimeSpec};
pub use shared::{ChatKey, Pool, SessionSlot};
