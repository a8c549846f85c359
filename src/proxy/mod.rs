//! The loopback proxy between the runtime and a user's own endpoint. It holds the key, so the runtime never does.
//!
//! A request passes `forward` (token, path, headers), goes out on one of `clients`, each a `client` that applies
//! the address policy, and comes back by `stream` or, if it failed, by `reply`.

mod client;
mod clients;
mod embedded;
mod forward;
mod hop;
mod listener;
mod network;
mod path;
mod reply;
mod route;
mod stream;
mod tasks;
#[cfg(test)]
mod tests;
mod tls;
mod verifier;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;

use self::clients::Clients;
use self::forward::Forwarder;
pub use self::network::{AddressQuery, Network};
pub use self::path::upstream_url;
use self::route::Routes;
pub use self::route::{Armed, Route};
use self::tasks::Tasks;
use crate::auth::Environment;
use crate::error::{Code, Error, Result};
use crate::provider::Endpoint;

pub const MAX_REQUEST_BYTES: usize = 128 << 20;
pub const MAX_CONCURRENT_REQUESTS: usize = 512;
/// For a silent endpoint or a runtime that stops reading. It is a backstop: a turn has its own inactivity limit.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// One listener for many routes. Dropping it stops it.
pub struct Proxy {
    address: SocketAddr,
    routes: Routes,
    clients: Clients,
    tasks: Tasks,
}

impl Proxy {
    pub async fn start(network: Arc<dyn Network>) -> Result<Self> {
        let cannot_listen = |error| {
            Error::new(
                Code::RuntimeFailed,
                format!(
                    "The BYOK proxy cannot listen on 127.0.0.1: {error}. Check the limit on open files, and \
                     that loopback is allowed."
                ),
            )
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .await
            .map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let (routes, tasks) = (Routes::default(), Tasks::default());
        let forwarder = Forwarder::new(routes.clone(), tasks.clone());
        tasks.spawn(listener::serve(listener, forwarder, tasks.clone()));
        Ok(Self {
            address,
            routes,
            clients: Clients::new(network),
            tasks,
        })
    }

    /// Checks the endpoint and gives it a URL and a token of its own. It connects to nothing.
    pub async fn route(&self, endpoint: Arc<Endpoint>, env: &Environment) -> Result<Route> {
        if self.tasks.is_stopped() {
            return Err(Error::new(
                Code::Disposed,
                "The BYOK proxy is closed. Create a new one.",
            ));
        }
        let target = endpoint.target()?;
        let (url, request) = (&target.base_url, endpoint.request());
        let client = self.clients.get(url, request, env).await?;
        Ok(self.routes.add(self.address, &endpoint, target, client))
    }

    /// Returns once the listener is closed and every request has ended.
    pub async fn close(&self) {
        self.clients.clear();
        self.tasks.stop();
        self.tasks.ended().await;
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.tasks.stop();
    }
}

/// No critical section here can panic half-way through a change, so a poisoned lock still guards sound data.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
