//! Reads an OpenClaw config as the host does, and judges its Copilot routes by the rules of a turn.
//!
//! It sees only the text. What comes from `${VARIABLE}`, a secret reference or an `$include` is taken to be right.

mod endpoints;
mod inspect;
mod model_policy;
mod node;
mod parse;
mod plugins;
mod report;
mod routes;
#[cfg(test)]
mod tests;

pub use inspect::{MAX_CONFIG_BYTES, inspect};
pub use report::Inspection;
