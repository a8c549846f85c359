//! Makes a connection to one endpoint: to vetted addresses, or through a CONNECT tunnel, and then TLS.
//!
//! Each hop has its own TLS settings, and an IP literal is vetted like a name. Ready-made clients offer neither.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Ready, ready, try_join};
use http_body_util::Empty;
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper::{Request, Uri};
use hyper_util::client::legacy::connect::dns::Name;
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::rt::TokioIo;
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;
use tower_service::Service;
use url::Url;

use super::network::{AddressQuery, Network, endpoint_addresses, proxy_addresses};
use super::reply::root_cause;
use super::tls::Tls;
use crate::error::{Code, Error, Result};
use crate::failure::classify;

const DIAL_TIMEOUT: Duration = Duration::from_secs(10);
/// For the lookup, the dial, the tunnel and the handshakes together.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Keeps NAT from forgetting a connection while a model thinks in silence.
const TCP_KEEPALIVE: Duration = Duration::from_secs(30);

pub trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}

pub type Socket = Box<dyn Io>;

impl Connection for Socket {
    fn connected(&self) -> Connected {
        Connected::new()
    }
}

/// An endpoint or a proxy.
pub struct Server {
    url: Url,
    pub hostname: String,
    port: u16,
    pub tls: Option<Tls>,
}

#[derive(Clone)]
pub struct Connector(Arc<Way>);

struct Way {
    endpoint: Server,
    proxy: Option<Server>,
    query: AddressQuery,
    network: Arc<dyn Network>,
}

impl Connector {
    pub fn new(
        endpoint: Server,
        proxy: Option<Server>,
        allow_private_network: bool,
        network: Arc<dyn Network>,
    ) -> Self {
        let query = AddressQuery {
            origin: endpoint.url.origin().ascii_serialization(),
            hostname: endpoint.hostname.clone(),
            allow_private_network,
        };
        Self(Arc::new(Way {
            endpoint,
            proxy,
            query,
            network,
        }))
    }
}

impl Service<Uri> for Connector {
    type Response = TokioIo<Socket>;
    type Error = Error;
    type Future = BoxFuture<'static, Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<()>> {
        Poll::Ready(Ok(()))
    }

    /// The request's URL has no say: this connector reaches one endpoint.
    fn call(&mut self, _: Uri) -> Self::Future {
        let way = self.0.clone();
        Box::pin(async move {
            let connected = timeout(CONNECT_TIMEOUT, way.connect()).await;
            let socket = connected.map_err(|elapsed| way.endpoint.unreachable(&elapsed))??;
            Ok(TokioIo::new(socket))
        })
    }
}

impl Way {
    async fn connect(&self) -> Result<Socket> {
        let socket = if let Some(proxy) = &self.proxy {
            let socket = proxy.dial(proxy_addresses(&proxy.hostname).await?).await?;
            proxy
                .tunnel(proxy.secure(socket).await?, &self.endpoint)
                .await?
        } else {
            let addresses = endpoint_addresses(&*self.network, &self.query).await?;
            self.endpoint.dial(addresses).await?
        };
        self.endpoint.secure(socket).await
    }
}

impl Server {
    /// `url` is a checked HTTP(S) URL, so it has a host and a port.
    pub fn plain(url: &Url) -> Self {
        let host = url.host_str().unwrap_or_default();
        Self {
            url: url.clone(),
            hostname: host.trim_matches(['[', ']']).to_owned(),
            port: url.port_or_known_default().unwrap_or_default(),
            tls: None,
        }
    }

    fn authority(&self) -> String {
        format!("{}:{}", self.url.host_str().unwrap_or_default(), self.port)
    }

    async fn dial(&self, addresses: Vec<IpAddr>) -> Result<Socket> {
        let mut dialler = HttpConnector::new_with_resolver(Pinned(addresses));
        dialler.set_connect_timeout(Some(DIAL_TIMEOUT));
        dialler.set_keepalive(Some(TCP_KEEPALIVE));
        dialler.set_nodelay(true);
        // Always a name, because an IP literal would skip the resolver.
        let uri = Uri::try_from(format!("http://pinned:{}", self.port));
        let dialling = dialler.call(uri.map_err(|error| self.unreachable(&error))?);
        let socket = dialling.await.map_err(|error| self.unreachable(&error))?;
        Ok(Box::new(socket.into_inner()))
    }

    async fn secure(&self, socket: Socket) -> Result<Socket> {
        match &self.tls {
            Some(tls) => tls.handshake(socket).await,
            None => Ok(socket),
        }
    }

    /// Asks this proxy for a tunnel, by name: it is the proxy that resolves it.
    async fn tunnel(&self, socket: Socket, endpoint: &Self) -> Result<Socket> {
        let target = endpoint.authority();
        let mut request = Request::connect(&target).header(HOST, &target);
        if !self.url.username().is_empty() || self.url.password().is_some() {
            let pair = format!(
                "{}:{}",
                self.url.username(),
                self.url.password().unwrap_or_default()
            );
            let encoded = BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>());
            request = request.header(PROXY_AUTHORIZATION, format!("Basic {encoded}"));
        }
        let request = request
            .body(Empty::<Bytes>::new())
            .map_err(|error| self.unreachable(&error))?;
        let broke = |error: hyper::Error| self.unreachable(&error);
        let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(socket))
            .await
            .map_err(broke)?;
        let asking = async {
            let response = sender.send_request(request).await.map_err(broke)?;
            if !response.status().is_success() {
                return Err(Error::new(
                    Code::EndpointRefused,
                    format!(
                        "The proxy at {} would not open a tunnel to {target}: {}. Check the credentials in the \
                         proxy's URL, and that its rules allow this host.",
                        self.authority(),
                        response.status()
                    ),
                ));
            }
            hyper::upgrade::on(response).await.map_err(broke)
        };
        // A broken connection fails the request too, with the better error.
        let driving = connection.with_upgrades().map(|_| Ok(())).boxed();
        let (tunnel, ()) = try_join(asking, driving).await?;
        Ok(Box::new(TokioIo::new(tunnel)))
    }

    fn unreachable(&self, error: &(dyn std::error::Error + 'static)) -> Error {
        let (authority, cause) = (self.authority(), root_cause(error));
        classify(
            None,
            &format!("no connection to {authority} ({cause})"),
            None,
        )
    }
}

/// A resolver with one answer.
#[derive(Clone)]
struct Pinned(Vec<IpAddr>);

impl Service<Name> for Pinned {
    type Response = std::vec::IntoIter<SocketAddr>;
    type Error = Infallible;
    type Future = Ready<std::result::Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<std::result::Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Name) -> Self::Future {
        let addresses: Vec<_> = self.0.iter().map(|&ip| SocketAddr::new(ip, 0)).collect();
        ready(Ok(addresses.into_iter()))
    }
}
