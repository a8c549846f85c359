//! One turn as a state machine. No sockets and no clock.

mod classify;
mod draft;
mod log_position;
mod message;
mod outbox;
mod retries;
mod round;
pub mod runtime_request;
mod sent_form;
mod state;

pub use draft::unused_id;
pub use message::{Assistant, Compaction, Message, StopReason, ToolCall, ToolResult, Usage, User};
pub use outbox::TurnEvent;
pub use retries::Retries;
pub use sent_form::{SentCall, SentForm};
pub use state::{Action, Ending, Progress, ToolRun, TurnRules, TurnState};
