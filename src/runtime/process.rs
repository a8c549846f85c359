//! One runtime process, from its handshake to its exit.

use std::{ops::Deref, path::PathBuf, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::StreamExt;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::{Child, ChildStderr, ChildStdin, ChildStdout},
    sync::mpsc,
    time::{Instant, sleep, timeout},
};
use tokio_util::{
    codec::FramedRead,
    sync::{CancellationToken, DropGuard},
};

use super::{
    Launch,
    connection::{Connection, shape_only},
    frame::FrameDecoder,
    no_disk, state,
};
use crate::error::{Code, Error, Result};

const PROTOCOL_VERSION: u32 = 3;
/// A runtime whose input has closed exits in about 60 ms.
const EXIT_GRACE: Duration = Duration::from_secs(1);
const KEPT_STDERR_BYTES: usize = 2048;

#[derive(Clone, Default, Serialize, Deserialize)]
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
    pub async fn start(launch: &Launch<'_>, unresponsive_after: Duration) -> Result<Self> {
        state::prepare_home(&launch.identity.agent().home)?;
        let failed = |cause: &dyn std::fmt::Display| {
            let path = launch.executable.display();
            Error::new(
                Code::RuntimeFailed,
                format!(
                    "The Copilot runtime at {path} would not start: {cause} Reinstalling the plugin restores it."
                ),
            )
        };
        let child = launch
            .command()
            .spawn()
            .map_err(|error| failed(&format!("{error}.")))?;
        let pid = child.id().unwrap_or_default();
        let (outgoing, frames) = mpsc::unbounded_channel();
        let connection = Arc::new(Connection::new(
            outgoing,
            launch.identity.token().map(|token| token.secret.clone()),
        ));
        let (stop, exited) = (CancellationToken::new(), CancellationToken::new());
        let supervisor = Supervisor {
            connection: connection.clone(),
            stop: stop.clone(),
            unresponsive_after,
            _exited: exited.clone().drop_guard(),
        };
        tokio::spawn(supervisor.run(child, frames));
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
                path: launch.executable.into(),
                pid,
                ..greeting
            },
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
    async fn run(self, mut child: Child, frames: mpsc::UnboundedReceiver<Bytes>) {
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("the launch command pipes all three");
        };
        let last_words = tokio::spawn(tail(stderr));
        let mut output = FramedRead::with_capacity(stdout, FrameDecoder, 1 << 16);
        // Leaving the select drops the writer, which closes the child's input and so asks it to exit.
        let verdict = tokio::select! {
            verdict = self.read(&mut output) => verdict,
            () = write(stdin, frames) => None,
            _ = child.wait() => None,
            () = self.watch() => Some(format!("it answered nothing for {} ms", self.unresponsive_after.as_millis())),
            () = self.stop.cancelled() => {
                self.connection.close("it was stopped");
                None
            }
        };
        if let Some(verdict) = &verdict {
            self.connection.close(verdict);
            _ = child.start_kill();
        }
        // It must be able to write while it shuts down, or it cannot finish its session logs.
        let drain =
            tokio::spawn(
                async move { tokio::io::copy(output.get_mut(), &mut tokio::io::sink()).await },
            );
        if timeout(EXIT_GRACE, child.wait()).await.is_err() {
            _ = child.start_kill();
        }
        let status = child
            .wait()
            .await
            .map_or_else(|error| error.to_string(), |status| status.to_string());
        drain.abort();
        if !self.stop.is_cancelled() {
            let stderr = timeout(EXIT_GRACE, last_words)
                .await
                .ok()
                .and_then(|text| text.ok())
                .unwrap_or_default();
            self.connection
                .close(format!("it ended with {status} {stderr}").trim());
            tracing::warn!(
                "{}",
                self.connection
                    .lost()
                    .map(|lost| lost.message)
                    .unwrap_or_default()
            );
        }
    }

    /// Returns the runtime's offence, or nothing when its output ends.
    async fn read(&self, output: &mut FramedRead<ChildStdout, FrameDecoder>) -> Option<String> {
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
        let mut pinged: Option<(Instant, u32)> = None;
        loop {
            sleep(quarter).await;
            // Counted in checks, not by the clock, so that a suspended machine does not condemn the runtime.
            pinged = match (self.connection.awaited_since(), pinged) {
                (Some(heard), Some((at, 2))) if heard < at => return,
                (Some(heard), Some((at, checks))) if heard < at => Some((at, checks + 1)),
                (Some(heard), _) if heard.elapsed() >= quarter => {
                    drop(self.connection.call::<IgnoredAny, _>("ping", &json!({})));
                    Some((Instant::now(), 0))
                }
                _ => None,
            };
        }
    }
}

async fn write(mut stdin: ChildStdin, mut frames: mpsc::UnboundedReceiver<Bytes>) {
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
