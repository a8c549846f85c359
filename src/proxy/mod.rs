//! The loopback proxy between the runtime and a user's own endpoint. It holds the key, so the runtime never does.
//!
//! A request passes `forward` (token, path, headers) and `edit` (settings), goes out on one of `clients`, each a `client` that applies
//! the address policy, and comes back by `stream` or, if it failed, by `reply`.

mod causes;
mod client;
mod clients;
mod edit;
mod forward;
mod forward_proxy;
mod limits;
mod listener;
mod lock;
mod network;
mod ollama_reply;
mod path;
mod repair;
mod reply;
mod request_body;
mod roots;
mod route;
mod screen;
mod server;
mod stream;
mod tasks;
#[cfg(test)]
mod tests;
mod tls;
mod trust;
mod verifier;

pub use edit::Editor;
pub use ollama_reply::OllamaReply;
pub use path::upstream_url;
pub use route::{Armed, Route};
pub use server::Proxy;
