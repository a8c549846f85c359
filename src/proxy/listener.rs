use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use super::forward::Forwarder;
use super::limits::MAX_CONCURRENT_REQUESTS;
use super::tasks::Tasks;

const MAX_CONNECTIONS: usize = 2 * MAX_CONCURRENT_REQUESTS;
/// Longer than clients keep an idle connection, so that they close it and no request races our close.
const KEEP_ALIVE: Duration = Duration::from_secs(120);
const MAX_BUFFER_BYTES: usize = 128 << 10;
const ACCEPT_BACKOFF: Duration = Duration::from_millis(100);

pub async fn serve(listener: TcpListener, forwarder: Forwarder, tasks: Tasks) {
    let forwarder = Arc::new(forwarder);
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((socket, _)) => {
                tasks.spawn(converse(socket, forwarder.clone()).map(|()| drop(slot)));
            }
            // Out of descriptors, most likely; trying again at once would spin.
            Err(error) => {
                tracing::warn!("The BYOK proxy could not accept a connection: {error}");
                tokio::time::sleep(ACCEPT_BACKOFF).await;
            }
        }
    }
}

async fn converse(socket: TcpStream, forwarder: Arc<Forwarder>) {
    // With Nagle's algorithm each short stream waits 40 ms for an acknowledgement.
    socket.set_nodelay(true).ok();
    let service = service_fn(|request| forwarder.answer(request).map(Ok::<_, Infallible>));
    let ended = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(KEEP_ALIVE)
        .max_buf_size(MAX_BUFFER_BYTES)
        .serve_connection(TokioIo::new(socket), service)
        .await;
    if let Err(error) = ended {
        tracing::trace!("A connection to the BYOK proxy ended: {error}");
    }
}
