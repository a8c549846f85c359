//! Kept-alive upstream connections, shared by routes whose origin, proxy and trust are all the same.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use http_body_util::Limited;
use hyper::body::Incoming;
use hyper_util::client::legacy;
use hyper_util::rt::TokioTimer;
use serde_json::json;
use sha2::{Digest, Sha256};
use url::Url;

use super::connector::{Connector, Server};
use super::hop::{self, Hop};
use super::tasks::Tasks;
use super::tls::{Peer, Trust};
use super::{Network, lock};
use crate::auth::Environment;
use crate::error::{Code, Error, Result};
use crate::provider::{RequestOptions, TlsOptions};

const MAX_CLIENTS: usize = 64;
const MAX_IDLE_CONNECTIONS_PER_CLIENT: usize = 64;
const IDLE_CONNECTION_LIFE: Duration = Duration::from_secs(90);
const MAX_BUFFER_BYTES: usize = 128 << 10;

pub type Client = legacy::Client<Connector, Limited<Incoming>>;

pub struct Clients {
    network: Arc<dyn Network>,
    trust: Trust,
    tasks: Tasks,
    /// By a digest of all that shapes a connection; the most recently routed is last.
    recent: Mutex<Vec<([u8; 32], Client)>>,
}

impl Clients {
    pub fn new(network: Arc<dyn Network>, tasks: Tasks) -> Self {
        Self {
            trust: Trust::new(network.clone()),
            network,
            tasks,
            recent: Mutex::default(),
        }
    }

    pub async fn get(
        &self,
        url: &Url,
        request: &RequestOptions,
        env: &Environment,
    ) -> Result<Client> {
        let hop = match hop::choose(url, request.proxy.as_ref(), env)? {
            Some(hop) => Some((hop_tls(&hop, request).await?, hop.url)),
            None => None,
        };
        let shape = json!([
            url.origin().ascii_serialization(),
            request.allows_private_network(),
            request.tls,
            hop.as_ref().map(|(tls, url)| json!([url.as_str(), tls])),
        ]);
        let key = Sha256::digest(shape.to_string()).into();
        if let Some(client) = reuse(&mut lock(&self.recent), key) {
            return Ok(client);
        }
        let proxy = match hop {
            Some((tls, url)) => Some(self.server(Peer::Proxy, &url, &tls).await?),
            None => None,
        };
        let tls = request.tls.clone().unwrap_or_default();
        let endpoint = self.server(Peer::Endpoint, url, &tls).await?;
        let connector = Connector::new(
            endpoint,
            proxy,
            request.allows_private_network(),
            self.network.clone(),
        );
        Ok(self.add(key, connector))
    }

    async fn server(&self, peer: Peer, url: &Url, options: &TlsOptions) -> Result<Server> {
        let mut server = Server::plain(url);
        if url.scheme() == "https" {
            server.tls = Some(self.trust.tls(peer, &server.hostname, options).await?);
        }
        Ok(server)
    }

    fn add(&self, key: [u8; 32], connector: Connector) -> Client {
        let mut recent = lock(&self.recent);
        // Another route may have added it while this one waited for the roots.
        if let Some(client) = reuse(&mut recent, key) {
            return client;
        }
        let client = legacy::Client::builder(self.tasks.clone())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_CONNECTION_LIFE)
            .pool_max_idle_per_host(MAX_IDLE_CONNECTIONS_PER_CLIENT)
            .http1_max_buf_size(MAX_BUFFER_BYTES)
            .build(connector);
        if recent.len() == MAX_CLIENTS {
            recent.remove(0);
        }
        recent.push((key, client.clone()));
        client
    }
}

fn reuse(recent: &mut [([u8; 32], Client)], key: [u8; 32]) -> Option<Client> {
    let index = recent.iter().position(|(known, _)| *known == key)?;
    let client = recent[index].1.clone();
    recent[index..].rotate_left(1);
    Some(client)
}

async fn hop_tls(hop: &Hop, request: &RequestOptions) -> Result<TlsOptions> {
    let mut tls = request.proxy_tls().cloned().unwrap_or_default();
    if let (None, Some(file), "https") = (&tls.ca, &hop.ca_file, hop.url.scheme()) {
        tls.ca = Some(tokio::fs::read_to_string(file).await.map_err(|error| {
            Error::new(
                Code::TlsFailed,
                format!(
                    "The managed proxy's CA file {file} cannot be read: {error}. Check OpenClaw's proxy.tls.caFile."
                ),
            )
        })?);
    }
    Ok(tls)
}
