//! One turn as a state machine, and the history that a rebuilt session is given. No sockets and no clock.

pub mod carry;
pub mod inquiry;
mod machine;
mod message;
mod outbox;
mod round;
mod verdict;

pub use machine::{Action, Ending, Machine, Progress, ToolRun};
pub use message::{Compaction, Message, Usage};
pub use outbox::{Outbox, TurnEvent};

pub use crate::runtime::event::Question;
