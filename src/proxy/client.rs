//! The way to one endpoint: directly to vetted addresses, or through a forward proxy.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::Response;
use hyper::header::{HOST, HeaderValue};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Body, Request, redirect};
use url::{Position, Url};

use tokio::time::{Instant, sleep};

use super::causes::causes;
use super::lock::lock;
use super::network::{endpoint_addresses, hostname, proxy_addresses};
use super::request_body::RequestBody;
use super::tls;
use super::trust::{Peer, Tls, Trust};
use crate::api::{AddressQuery, Network};
use crate::error::{Code, Error, Result};
use crate::provider::{RequestOptions, TlsOptions};

const MAX_IDLE_CONNECTIONS: usize = 64;
const IDLE_CONNECTION_LIFE: Duration = Duration::from_secs(90);
/// For the lookup, the dial, the tunnel and the handshakes together.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a server that refuses connections has to finish its restart.
const RESTART_PATIENCE: Duration = Duration::from_secs(8);
const REDIAL_INTERVAL: Duration = Duration::from_millis(250);
/// Keeps NAT from forgetting a connection while a model thinks in silence.
const TCP_KEEPALIVE: Duration = Duration::from_secs(30);
/// Stands in a URL for the first hop where its own name cannot. It is never looked up.
const ALIAS: &str = "first-hop.invalid";

#[derive(Clone)]
pub struct Client {
    http: Arc<Mutex<reqwest::Client>>,
    dialer: Dialer,
    /// What a direct request's URL calls the endpoint. reqwest takes the TLS server name from there.
    direct_name: Option<String>,
    /// The server that is dialled, in words for an error.
    pub first_hop: String,
}

pub struct ProxySettings {
    pub url: Url,
    pub tls: TlsOptions,
}

/// All that shapes a connection.
#[derive(Clone)]
struct Dialer {
    tls: Arc<rustls::ClientConfig>,
    first_hop: FirstHop,
    proxy: Option<reqwest::Proxy>,
}

impl Dialer {
    fn without_connections(&self) -> Result<reqwest::Client> {
        let builder = reqwest::Client::builder()
            .no_proxy()
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_keepalive(TCP_KEEPALIVE)
            .pool_idle_timeout(IDLE_CONNECTION_LIFE)
            .pool_max_idle_per_host(MAX_IDLE_CONNECTIONS)
            .tls_backend_preconfigured((*self.tls).clone())
            .dns_resolver(self.first_hop.clone());
        let builder = self
            .proxy
            .iter()
            .cloned()
            .fold(builder, reqwest::ClientBuilder::proxy);
        builder.build().map_err(unusable)
    }
}

/// Whatever name it is asked, it answers for the one server that its client dials.
#[derive(Clone)]
enum FirstHop {
    Endpoint(Arc<dyn Network>, AddressQuery),
    Proxy(String),
}

impl Client {
    pub async fn new(
        url: &Url,
        request: &RequestOptions,
        proxy: Option<ProxySettings>,
        network: Arc<dyn Network>,
        trust: &Trust,
    ) -> Result<Self> {
        let endpoint_tls = trust
            .tls(
                Peer::Endpoint,
                url,
                &request.tls.clone().unwrap_or_default(),
            )
            .await?;
        let Some(ProxySettings {
            url: mut proxy_url,
            tls,
        }) = proxy
        else {
            // An IP literal would skip the resolver, and with it OpenClaw's address policy.
            let name = endpoint_tls
                .as_ref()
                .and_then(Tls::dns_name)
                .map(String::from);
            let mut config = tls::client_config(endpoint_tls, None)?;
            config.enable_sni = name.is_some();
            let query = AddressQuery {
                origin: url.origin().ascii_serialization(),
                hostname: hostname(url).to_owned(),
                allow_private_network: request.allows_private_network(),
            };
            let dialer = Dialer {
                tls: config.into(),
                first_hop: FirstHop::Endpoint(network, query),
                proxy: None,
            };
            return Ok(Self {
                http: Arc::new(dialer.without_connections()?.into()),
                dialer,
                direct_name: Some(name.unwrap_or_else(|| ALIAS.into())),
                first_hop: authority(url).to_owned(),
            });
        };

        let first_hop = format!("the proxy at {}", authority(&proxy_url));
        let resolver = FirstHop::Proxy(hostname(&proxy_url).to_owned());
        let proxy_tls = trust.tls(Peer::Proxy, &proxy_url, &tls).await?;
        if let Some(tls) = &proxy_tls {
            // The two handshakes share one TLS configuration, which tells them apart by name.
            let name = tls.dns_name().unwrap_or(hostname(&proxy_url)).to_owned();
            _ = proxy_url.set_host(Some(if name == hostname(url) { ALIAS } else { &name }));
        }
        let config = tls::client_config(
            endpoint_tls,
            proxy_tls.map(|tls| (hostname(&proxy_url).to_owned(), tls)),
        )?;
        let proxy = Some(reqwest::Proxy::all(proxy_url).map_err(unusable)?);
        let dialer = Dialer {
            tls: config.into(),
            first_hop: resolver,
            proxy,
        };
        Ok(Self {
            http: Arc::new(dialer.without_connections()?.into()),
            dialer,
            direct_name: None,
            first_hop,
        })
    }

    pub async fn send(
        &self,
        mut request: Request,
        body: RequestBody,
    ) -> reqwest::Result<Response<Body>> {
        if let Some(name) = &self.direct_name {
            let authority = HeaderValue::from_str(authority(request.url()));
            request
                .headers_mut()
                .extend(authority.map(|authority| (HOST, authority)));
            _ = request.url_mut().set_host(Some(name));
        }
        let began = Instant::now();
        loop {
            let mut with_body = request.try_clone().expect("it has no body");
            *with_body.body_mut() = Some(Body::wrap(body.clone()));
            let sending = lock(&self.http).execute(with_body);
            let error = match sending.await {
                Ok(response) => return Ok(response.into()),
                Err(error) => error,
            };
            if !is_refused(&error) || began.elapsed() > RESTART_PATIENCE {
                // What broke one kept-alive connection has most likely broken the others.
                if let Ok(fresh) = self.dialer.without_connections() {
                    *lock(&self.http) = fresh;
                }
                // The URL can hold a secret in its query.
                return Err(error.without_url());
            }
            sleep(REDIAL_INTERVAL).await;
        }
    }
}

fn is_refused(error: &reqwest::Error) -> bool {
    let mut io_errors = causes(error).filter_map(|cause| cause.downcast_ref::<io::Error>());
    error.is_connect() && io_errors.any(|error| error.kind() == io::ErrorKind::ConnectionRefused)
}

impl Resolve for FirstHop {
    fn resolve(&self, _: Name) -> Resolving {
        // reqwest takes the port from the URL.
        let portless = |addresses: Vec<IpAddr>| -> Addrs {
            Box::new(
                addresses
                    .into_iter()
                    .map(|address| SocketAddr::new(address, 0)),
            )
        };
        match self {
            Self::Endpoint(network, query) => {
                let (network, query) = (network.clone(), query.clone());
                Box::pin(async move { Ok(portless(endpoint_addresses(&*network, &query).await?)) })
            }
            Self::Proxy(hostname) => {
                let hostname = hostname.clone();
                Box::pin(async move { Ok(portless(proxy_addresses(&hostname).await?)) })
            }
        }
    }
}

/// The host and port, without a user name or password.
fn authority(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

fn unusable(error: reqwest::Error) -> Error {
    Error::new(
        Code::Internal,
        format!(
            "The BYOK proxy cannot set up its HTTP client: {}.",
            error.without_url()
        ),
    )
}
