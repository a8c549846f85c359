//! Kept-alive upstream connections, shared by routes whose origin, proxy and trust are all the same.

use std::sync::{Arc, Mutex};

use serde_json::json;
use url::Url;

use super::client::{Client, ProxySettings};
use super::forward_proxy::{self, ForwardProxy};
use super::lock::lock;
use super::trust::Trust;
use crate::api::Network;
use crate::auth::Environment;
use crate::error::{Code, Error, Result};
use crate::provider::{RequestOptions, TlsOptions};
use crate::text::digest;

const MAX_CLIENTS: usize = 64;

pub struct Clients {
    network: Arc<dyn Network>,
    trust: Trust,
    /// By a digest of all that shapes a connection; the most recently routed is last.
    recent: Mutex<Vec<(String, Client)>>,
}

impl Clients {
    pub fn new(network: Arc<dyn Network>) -> Self {
        Self {
            trust: Trust::new(network.clone()),
            network,
            recent: Mutex::default(),
        }
    }

    pub async fn get(
        &self,
        url: &Url,
        request: &RequestOptions,
        env: &Environment,
    ) -> Result<Client> {
        let proxy = match forward_proxy::choose(url, request.proxy.as_ref(), env)? {
            Some(proxy) => Some((proxy_tls(&proxy, request).await?, proxy.url)),
            None => None,
        };
        let shape = json!([
            url.origin().ascii_serialization(),
            request.allows_private_network(),
            request.tls,
            proxy.as_ref().map(|(tls, url)| json!([url.as_str(), tls])),
        ]);
        let key = digest(&shape.to_string(), 64);
        if let Some(client) = reuse(&mut lock(&self.recent), &key) {
            return Ok(client);
        }
        let proxy = proxy.map(|(tls, url)| ProxySettings { url, tls });
        let client = Client::new(url, request, proxy, self.network.clone(), &self.trust).await?;
        Ok(self.add(key, client))
    }

    /// A client's idle connections close once no route has it either.
    pub fn clear(&self) {
        lock(&self.recent).clear();
    }

    fn add(&self, key: String, client: Client) -> Client {
        let mut recent = lock(&self.recent);
        // Another route may have added it while this one waited for the roots.
        if let Some(client) = reuse(&mut recent, &key) {
            return client;
        }
        if recent.len() == MAX_CLIENTS {
            recent.remove(0);
        }
        recent.push((key, client.clone()));
        client
    }
}

fn reuse(recent: &mut [(String, Client)], key: &str) -> Option<Client> {
    let index = recent.iter().position(|(known, _)| known == key)?;
    let client = recent[index].1.clone();
    recent[index..].rotate_left(1);
    Some(client)
}

async fn proxy_tls(proxy: &ForwardProxy, request: &RequestOptions) -> Result<TlsOptions> {
    let mut tls = request.proxy_tls().cloned().unwrap_or_default();
    if let (None, Some(file), "https") = (&tls.ca, &proxy.ca_file, proxy.url.scheme()) {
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
