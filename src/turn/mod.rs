//! One turn as a state machine. No sockets and no clock.

mod classify;
mod log_position;
mod message;
mod outbox;
mod round;
pub mod runtime_request;
mod state;

pub use message::{Assistant, Compaction, Message, StopReason, Summary, Usage};
pub use outbox::TurnEvent;
pub use state::{Action, Ending, Progress, ToolRun, TurnState};
