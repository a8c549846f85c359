use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use tokio::net::TcpListener;

use super::clients::Clients;
use super::forward::Forwarder;
use super::listener;
use super::route::{Route, Routes};
use super::tasks::Tasks;
use crate::api::Network;
use crate::auth::Environment;
use crate::error::{Code, Error, Result};
use crate::provider::Endpoint;

/// One listener for many routes. Dropping it stops it.
pub struct Proxy {
    pub(super) address: SocketAddr,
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
