//! Whose files and which GitHub credential an attempt uses. Pure: the machine is an argument.

mod credentials;
mod location;
#[cfg(test)]
mod tests;
mod token;

pub use credentials::{Auth, Credentials, ExplicitAuth, resolve, tenant};
pub use location::{Agent, AgentLocation, Environment, Machine, locate};
pub use token::{Token, fingerprint};
