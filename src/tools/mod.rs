//! OpenClaw tools as the runtime wants them: declarations, results and the order of calls.

mod names;
mod result;
mod schedule;
mod schema;
mod set;

pub use names::OfferedNames;
pub use result::{Image, ResultLimit, SdkToolResult, ToolReturn};
pub use schedule::Schedule;
pub use set::{Declaration, ToolDescription, ToolSet, legal_name};

#[cfg(test)]
mod tests;
