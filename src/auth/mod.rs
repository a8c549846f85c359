//! Whose files and which GitHub credential an attempt uses. Pure: the caller's process is an argument.

mod credentials;
mod identity;
mod location;
#[cfg(test)]
mod tests;
mod token;

pub use credentials::{Credentials, ExplicitAuth, resolve, tenant};
pub use identity::{Auth, AuthMode, Identity};
pub use location::{Agent, AgentLocation, CallerProcess, Environment, locate};
pub use token::{Token, fingerprint};
