//! Maps a model to the provider that serves it, and checks its endpoint. Pure: no DNS, no I/O.

pub mod address;
mod api;
mod base_url;
mod endpoint;
mod headers;
mod model;
mod refusal;
mod request;
mod secret;
mod selection;
#[cfg(test)]
mod tests;

pub use endpoint::{Endpoint, Provider, SessionProvider, Target, resolve};
pub use headers::is_per_hop;
pub use model::{Model, SUBSCRIPTION_PROVIDER, is_subscription};
pub use refusal::Refusal;
pub use request::{ProxyOptions, RequestOptions, TlsOptions, parse_proxy_url};
pub use secret::Secret;
pub use selection::{RouteQuery, check_ownership, find_route_refusal};
