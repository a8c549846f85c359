//! Arming and connection reuse, against a loopback endpoint. The Node tests cover what a user of the proxy sees.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use hyper::HeaderMap;
use serde_json::{from_value, json, to_value};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::*;
use crate::api::{AddressQuery, Network};
use crate::auth::Environment;
use crate::error::{Code, Result};
use crate::provider::Endpoint;

const OK: &str = "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok";
const CHUNKED: &str = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n";

/// Sends every name to loopback, and counts the questions.
#[derive(Default)]
struct Loopback(AtomicUsize);

impl Network for Loopback {
    fn resolve_addresses(
        &self,
        _: &AddressQuery,
    ) -> BoxFuture<'static, Result<Option<Vec<IpAddr>>>> {
        self.0.fetch_add(1, Ordering::Relaxed);
        ready(Ok(Some(vec![Ipv4Addr::LOCALHOST.into()]))).boxed()
    }

    fn trusted_roots(&self) -> BoxFuture<'static, Result<Vec<String>>> {
        panic!("plain HTTP needs no roots")
    }
}

struct Rig {
    network: Arc<Loopback>,
    proxy: Proxy,
    endpoint: TcpListener,
}

impl Rig {
    async fn start() -> Self {
        let network = Arc::new(Loopback::default());
        Self {
            proxy: Proxy::start(network.clone()).await.unwrap(),
            network,
            endpoint: TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap(),
        }
    }

    async fn route(&self, key: &str) -> Result<Route> {
        let base_url = format!(
            "http://model.test:{}",
            self.endpoint.local_addr().unwrap().port()
        );
        let model = from_value(json!({"provider": "p", "id": "m", "baseUrl": base_url})).unwrap();
        let endpoint = Endpoint::new(&model, Some(&key.into()), true).unwrap();
        self.proxy.route(endpoint.into(), &Environment::new()).await
    }

    /// Sends a model request to `route` with the token of `holder`.
    async fn send(&self, route: &Route, holder: &Route) -> TcpStream {
        let [route, holder] =
            [route, holder].map(|route| to_value(route.session_provider()).unwrap());
        let request = format!(
            "POST {}/responses HTTP/1.1\r\nhost: x\r\nconnection: close\r\nauthorization: Bearer {}\r\n\r\n",
            route["baseUrl"].as_str().unwrap(),
            holder["bearerToken"].as_str().unwrap(),
        );
        let mut socket = TcpStream::connect(self.proxy.address).await.unwrap();
        socket.write_all(request.as_bytes()).await.unwrap();
        socket
    }

    async fn accept(&self) -> TcpStream {
        self.endpoint.accept().await.unwrap().0
    }
}

async fn read_until(socket: &mut TcpStream, ending: &str) -> String {
    let mut text = String::new();
    while !text.ends_with(ending) {
        text.push(socket.read_u8().await.unwrap().into());
    }
    text
}

/// Reads a request's head, and answers it.
async fn answer(upstream: &mut TcpStream, reply: &str) -> String {
    let head = read_until(upstream, "\r\n\r\n").await;
    upstream.write_all(reply.as_bytes()).await.unwrap();
    head
}

async fn rest(mut socket: TcpStream) -> String {
    let mut text = String::new();
    let reading = socket.read_to_string(&mut text);
    tokio::time::timeout(Duration::from_secs(10), reading)
        .await
        .unwrap()
        .unwrap();
    text
}

#[tokio::test]
async fn a_token_works_only_on_its_own_route_and_only_while_armed() {
    let rig = Rig::start().await;
    let (mine, theirs) = (rig.route("a").await.unwrap(), rig.route("b").await.unwrap());
    let is_refused = async |route, holder| {
        rest(rig.send(route, holder).await)
            .await
            .starts_with("HTTP/1.1 403")
    };
    assert!(is_refused(&mine, &mine).await);

    let (first, second, _theirs) = (mine.arm(), mine.arm(), theirs.arm());
    assert!(is_refused(&theirs, &mine).await);
    drop(first);
    let runtime = rig.send(&mine, &mine).await;
    answer(&mut rig.accept().await, OK).await;
    assert!(rest(runtime).await.starts_with("HTTP/1.1 200"));

    drop(second);
    assert!(is_refused(&mine, &mine).await);
    assert_eq!(mine.failure(), None);
}

#[tokio::test]
async fn routes_and_attempts_share_a_connection_but_not_a_key() {
    let rig = Rig::start().await;
    let mut upstream = None;
    for key in ["first", "second"] {
        let route = rig.route(key).await.unwrap();
        let _armed = route.arm();
        let runtime = rig.send(&route, &route).await;
        if upstream.is_none() {
            upstream = Some(rig.accept().await);
        }
        let head = answer(upstream.as_mut().unwrap(), OK).await;
        assert!(
            head.contains(&format!("authorization: Bearer {key}\r\n")),
            "{head}"
        );
        rest(runtime).await;
    }
    assert_eq!(rig.network.0.load(Ordering::Relaxed), 1);

    rig.proxy.close().await;
    assert_eq!(rest(upstream.unwrap()).await, "");
    assert_eq!(rig.route("late").await.err().unwrap().code, Code::Disposed);
}

#[tokio::test]
async fn disarming_or_dropping_a_route_cuts_its_stream_on_both_sides() {
    let rig = Rig::start().await;
    for drops_route in [false, true] {
        let route = rig.route("k").await.unwrap();
        let mut armed = Some(route.arm());
        let mut runtime = rig.send(&route, &route).await;
        let mut upstream = rig.accept().await;
        answer(&mut upstream, &format!("{CHUNKED}2\r\n@\n\r\n")).await;
        read_until(&mut runtime, "@\n\r\n").await;
        if drops_route {
            drop(route);
        } else {
            armed.take();
        }
        assert_eq!(rest(upstream).await, "");
        assert_eq!(rest(runtime).await, "", "a cut must not look like an end");
    }
}

#[tokio::test]
async fn the_latest_failure_is_kept_until_a_success() {
    let rig = Rig::start().await;
    let route = rig.route("k").await.unwrap();
    let _armed = route.arm();
    let exchange = async |reply: &str| {
        let runtime = rig.send(&route, &route).await;
        answer(&mut rig.accept().await, reply).await;
        rest(runtime).await
    };
    let limited = "HTTP/1.1 429 Slow\r\nretry-after: 3600\r\nconnection: close\r\n\r\n";

    assert!(exchange(limited).await.contains("x-should-retry: false"));
    let failure = route.failure().unwrap();
    assert_eq!(
        (failure.code, failure.retry_after_ms),
        (Code::RateLimited, Some(3_600_000))
    );

    exchange(&format!("{CHUNKED}5\r\nhal")).await;
    assert_eq!(route.failure().unwrap().code, Code::ProviderUnavailable);

    exchange(limited).await;
    exchange(OK).await;
    assert_eq!(route.failure(), None);
}

#[tokio::test]
async fn a_burst_of_chunks_is_merged_in_order() {
    let rig = Rig::start().await;
    let route = rig.route("k").await.unwrap();
    let _armed = route.arm();
    let runtime = rig.send(&route, &route).await;
    let words: Vec<_> = (0..1000).map(|n| format!("{n:04}")).collect();
    let burst: String = words
        .iter()
        .map(|word| format!("4\r\n{word}\r\n"))
        .collect();
    answer(
        &mut rig.accept().await,
        &format!("{CHUNKED}{burst}0\r\n\r\n"),
    )
    .await;

    let reply = rest(runtime).await;
    let (_, body) = reply.split_once("\r\n\r\n").unwrap();
    let chunks: Vec<_> = body.split("\r\n").skip(1).step_by(2).collect();
    assert_eq!(chunks.concat(), words.concat());
    assert!(chunks.len() < 50, "{} chunks", chunks.len());
}

#[test]
fn every_spelling_of_a_secret_is_redacted() {
    let secrets = ["abc/de\"f", "abc/de\"f-longer", "true"].map(Into::into);
    for (echo, expected) in [
        ("key abc/de\"f-longer is true", "key [redacted] is true"),
        (r#"{"key":"\u0061bc\/de\"f"}"#, r#"{"key":"[redacted]"}"#),
        ("/login?key=abc%2Fde%22f", "/login?key=[redacted]"),
    ] {
        assert_eq!(crate::secret::redact(echo, &secrets), expected);
    }
}

#[test]
fn a_wait_is_read_from_seconds_milliseconds_or_a_date() {
    for (name, value, expected) in [
        ("retry-after", "1.5", Some(1500)),
        ("retry-after-ms", "20", Some(20)),
        ("retry-after", "Thu, 01 Jan 1970 00:01:00 GMT", Some(60_000)),
        ("retry-after", "-1", None),
        ("retry-after", "soon", None),
    ] {
        let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
        assert_eq!(
            reply::retry_after_ms(&headers, SystemTime::UNIX_EPOCH),
            expected
        );
    }
}
