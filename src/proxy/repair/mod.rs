//! Repairs the tool calls of a sloppy model before the runtime, which would refuse them, reads the reply.

mod arguments;
mod calls;
mod text_calls;
mod text_syntax;

pub use calls::{Calls, new_call_id};
pub use text_calls::TextCalls;
