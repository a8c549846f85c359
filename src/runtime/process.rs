//! One runtime process, from its handshake to its exit.

use std::sync::atomic::AtomicU32;
use std::{ops::Deref, path::PathBuf, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::{StreamExt, future::OptionFuture};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::json;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    process::{Child, ChildStderr},
    sync::{OnceCell, mpsc},
    time::{Instant, sleep, timeout},
};
use tokio_util::{
    codec::FramedRead,
    sync::{CancellationToken, DropGuard},
};

use tokio_util::task::TaskTracker;
use ts_rs::TS;

use super::{
    connection::{Connection, shape_only},
    frame::FrameDecoder,
    launch::{Launch, Link, would_not_start},
    model_info::CopilotModelInfo,
    no_disk,
};
use crate::error::Result;

const PROTOCOL_VERSION: u32 = 3;
/// A runtime whose input has closed exits in about 60 ms.
const EXIT_GRACE: Duration = Duration::from_secs(1);
/// The watchdog checks four times in the time that a runtime has to answer.
const CHECKS_AFTER_PING: u32 = 3;
const KEPT_STDERR_BYTES: usize = 2048;

#[derive(Clone, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct RuntimeInfo {
    pub path: PathBuf,
    pub pid: u32,
    pub version: String,
    pub protocol_version: u32,
}

/// Dropping it stops the process.
pub struct Runtime {
    pub info: RuntimeInfo,
    /// The models that the account may use. Asked of GitHub once.
    pub(super) models: OnceCell<Vec<CopilotModelInfo>>,
    /// How many tries it has been sent.
    pub tries: AtomicU32,
    /// Each call that uses it holds a token of this.
    pub users: TaskTracker,
    connection: Arc<Connection>,
    stop: DropGuard,
    exited: CancellationToken,
}

impl Deref for Runtime {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl Runtime {
    pub async fn connect(
        link: Link,
        launch: &Launch<'_>,
        unresponsive_after: Duration,
    ) -> Result<Self> {
        let path = link.executable.clone();
        let failed = |cause: &dyn std::fmt::Display| would_not_start(&path, cause);
        let pid = link.child.as_ref().and_then(Child::id).unwrap_or_default();
        let (outgoing, frames) = mpsc::unbounded_channel();
        let connection = Arc::new(Connection::new(outgoing, launch.identity.token().cloned()));
        let (stop, exited) = (CancellationToken::new(), CancellationToken::new());
        let supervisor = Supervisor {
            connection: connection.clone(),
            stop: stop.clone(),
            unresponsive_after,
            _exited: exited.clone().drop_guard(),
        };
        tokio::spawn(supervisor.run(link, frames));
        let stop = stop.drop_guard();

        let greeting: RuntimeInfo = connection
            .call("connect", &json!({}))
            .await
            .map_err(|error| failed(&error))?;
        if greeting.protocol_version != PROTOCOL_VERSION {
            return Err(failed(&format!(
                "it speaks protocol {}, and we speak {PROTOCOL_VERSION}.",
                greeting.protocol_version
            )));
        }
        if launch.incognito {
            let provider = json!({ "initialCwd": "/", "sessionStatePath": no_disk::STATE_PATH, "conventions": "posix" });
            connection
                .call::<IgnoredAny, _>("sessionFs.setProvider", &provider)
                .await?;
        }
        tracing::debug!(
            "Started Copilot runtime {} as process {pid}",
            greeting.version
        );
        Ok(Self {
            info: RuntimeInfo {
                path,
                pid,
                ..greeting
            },
            tries: 0.into(),
            users: TaskTracker::new(),
            models: OnceCell::new(),
            connection,
            stop,
            exited,
        })
    }

    /// Returns once the process is gone.
    pub async fn stop(&self) {
        self.stop.token().cancel();
        self.exited.cancelled().await;
    }
}

struct Supervisor {
    connection: Arc<Connection>,
    stop: CancellationToken,
    unresponsive_after: Duration,
    _exited: DropGuard,
}

impl Supervisor {
    async fn run(self, link: Link, frames: mpsc::UnboundedReceiver<Bytes>) {
        let Link {
            input,
            output,
            mut child,
            ..
        } = link;
        let stderr = child.as_mut().and_then(|child| child.stderr.take());
        let stderr_tail = OptionFuture::from(stderr.map(|stderr| tokio::spawn(tail(stderr))));
        let mut output = FramedRead::with_capacity(output, FrameDecoder, 1 << 16);
        // Leaving the select drops the writer, which closes the child's input and so asks it to exit.
        let kill_reason = tokio::select! {
            kill_reason = self.read(&mut output) => kill_reason,
            () = write(input, frames) => None,
            Some(_) = OptionFuture::from(child.as_mut().map(Child::wait)) => None,
            () = self.watch() => {
                Some(format!("it answered nothing for {} ms", self.unresponsive_after.as_millis()))
            }
            () = self.stop.cancelled() => {
                self.connection.close("it was stopped");
                None
            }
        };
        if let Some(kill_reason) = &kill_reason {
            self.connection.close(kill_reason);
        }
        // It must be able to write while it shuts down, or it cannot finish its session logs.
        let drain =
            tokio::spawn(
                async move { tokio::io::copy(output.get_mut(), &mut tokio::io::sink()).await },
            );
        let status = match child {
            Some(child) => end(child, kill_reason.is_some()).await,
            None => "its pipe closed".into(),
        };
        drain.abort();
        if !self.stop.is_cancelled() {
            let stderr = timeout(EXIT_GRACE, stderr_tail).await.ok().flatten();
            let stderr = stderr.and_then(|text| text.ok()).unwrap_or_default();
            self.connection
                .close(format!("it ended with {status} {stderr}").trim());
            let lost = self.connection.lost().map(|lost| lost.message);
            tracing::warn!("{}", lost.unwrap_or_default());
        }
    }

    /// Returns what was wrong with a frame, or nothing when the output ends.
    async fn read(
        &self,
        output: &mut FramedRead<impl AsyncRead + Unpin, FrameDecoder>,
    ) -> Option<String> {
        loop {
            let received = match output.next().await? {
                Ok(frame) => self.connection.receive(&frame),
                Err(error) => return Some(error.to_string()),
            };
            if let Err(error) = received {
                return Some(format!(
                    "it sent an unreadable frame ({})",
                    shape_only(&error)
                ));
            }
            // One read can hold hundreds of events; the turns must get to drain them.
            tokio::task::consume_budget().await;
        }
    }

    /// Returns when the runtime has ignored a ping while something was waiting for it.
    async fn watch(&self) {
        let quarter = self.unresponsive_after / 4;
        let mut ping: Option<Ping> = None;
        loop {
            sleep(quarter).await;
            ping = match (self.connection.awaited_since(), ping) {
                (Some(heard), Some(Ping { sent, checks })) if heard < sent => {
                    if checks + 1 == CHECKS_AFTER_PING {
                        return;
                    }
                    Some(Ping {
                        sent,
                        checks: checks + 1,
                    })
                }
                (Some(heard), _) if heard.elapsed() >= quarter => {
                    drop(self.connection.call::<IgnoredAny, _>("ping", &json!({})));
                    Some(Ping {
                        sent: Instant::now(),
                        checks: 0,
                    })
                }
                _ => None,
            };
        }
    }
}

/// A ping that has no answer yet.
struct Ping {
    sent: Instant,
    /// Counted in place of the clock, so that a suspended computer does not get its runtime killed.
    checks: u32,
}

/// Returns the exit status, in words.
async fn end(mut child: Child, at_once: bool) -> String {
    if at_once || timeout(EXIT_GRACE, child.wait()).await.is_err() {
        _ = child.start_kill();
    }
    let status = child.wait().await;
    status.map_or_else(|error| error.to_string(), |status| status.to_string())
}

async fn write(mut stdin: impl AsyncWrite + Unpin, mut frames: mpsc::UnboundedReceiver<Bytes>) {
    while let Some(frame) = frames.recv().await {
        if stdin.write_all(&frame).await.is_err() {
            return;
        }
    }
}

async fn tail(mut stderr: ChildStderr) -> String {
    let mut kept = Vec::new();
    while stderr
        .read_buf(&mut kept)
        .await
        .is_ok_and(|length| length > 0)
    {
        kept.drain(..kept.len().saturating_sub(KEPT_STDERR_BYTES));
    }
    String::from_utf8_lossy(&kept).into_owned()
}
