//! Maps a model to the provider that serves it, and checks its endpoint. Pure: no DNS, no I/O.

pub mod address;
mod api;
mod base_url;
mod endpoint;
mod headers;
mod model;
mod refusal;
mod request;
mod selection;
mod session_provider;
mod settings;
#[cfg(test)]
mod tests;

pub use api::{Api, Dialect};
pub use endpoint::{CopilotProvider, Endpoint, Target, resolve};
pub use headers::is_per_hop;
pub use model::{Model, SUBSCRIPTION_PROVIDER, is_subscription};
pub use refusal::Refusal;
pub use request::{ProxyOptions, RequestOptions, TlsOptions, parse_proxy_url};
pub use selection::{RouteQuery, check_ownership, find_route_refusal};
pub use session_provider::SessionProvider;
pub use settings::{CacheMarks, OUTPUT_LIMITS, ReasoningReplay, RequestSettings};
