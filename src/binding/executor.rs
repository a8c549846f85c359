//! The thread of one pool or proxy, its log, and the promises that it settles.

use std::{fmt::Debug, panic::AssertUnwindSafe, thread};

use futures_util::FutureExt;
use napi::{Env, JsDeferred, bindgen_prelude::Object};
use serde::{Deserialize, Serialize};
use tokio::runtime::{Builder, Handle};
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::{Event, Level, Subscriber, field::Field};
use tracing_subscriber::{Layer, filter::Targets, layer::Context, prelude::*};

use crate::{
    error::{Code, Error, Result},
    host::{Call, Host},
    json::{parse_input, to_json},
    pool::disposed,
};

/// Loading the addon starts nothing, and OpenClaw loads it many times, so there is no shared runtime.
/// One thread is enough: the work is waiting, and a hand-over between threads would only add latency.
pub struct Executor {
    pub handle: Handle,
    stop: DropGuard,
}

impl Executor {
    pub fn start(options: &str, host: Host) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Logging {
            log_level: Option<String>,
        }
        let level: Level = parse_input::<Logging>(options)?
            .log_level
            .as_deref()
            .unwrap_or("info")
            .parse()
            .map_err(|_| {
                Error::new(
                    Code::InvalidInput,
                    "`logLevel` must be error, warn, info, debug or trace.",
                )
            })?;
        let no_thread = |error| {
            Error::new(
                Code::Internal,
                format!("Cannot start a thread: {error}. Check the process's limits."),
            )
        };
        let runtime = Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(no_thread)?;
        let (handle, stop) = (runtime.handle().clone(), CancellationToken::new());
        let stopped = stop.clone().cancelled_owned();
        // Our own events only: the HTTP libraries trace headers.
        let log = tracing_subscriber::registry().with(
            Log(host).with_filter(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level)),
        );
        let serve = move || tracing::subscriber::with_default(log, || runtime.block_on(stopped));
        thread::Builder::new()
            .name("openclaw-copilot".into())
            .spawn(serve)
            .map_err(no_thread)?;
        Ok(Self {
            handle,
            stop: stop.drop_guard(),
        })
    }

    /// Settles even if the work panics or the thread ends first.
    pub fn promise<'env, T: Serialize, E: Serialize>(
        &self,
        env: &'env Env,
        work: impl Future<Output = std::result::Result<T, E>> + Send + 'static,
    ) -> napi::Result<Object<'env>> {
        let (deferred, promise) = env.create_deferred()?;
        let mut pending = Pending(Some(deferred));
        self.handle.spawn(async move {
            let answer = AssertUnwindSafe(work.map(|outcome| to_json(&outcome)))
                .catch_unwind()
                .await;
            pending.settle(answer.unwrap_or_else(|_| failure(Error::bug())));
        });
        Ok(promise)
    }

    /// Runs `last`, and then ends the thread.
    pub fn finish<'env>(
        &self,
        env: &'env Env,
        last: impl Future<Output = ()> + Send + 'static,
    ) -> napi::Result<Object<'env>> {
        let stop = self.stop.token().clone();
        self.promise(env, async move {
            last.await;
            // Calls that have just been answered get to settle their promises.
            tokio::task::yield_now().await;
            stop.cancel();
            Ok::<_, Error>(())
        })
    }
}

fn failure(error: Error) -> String {
    to_json(&Err::<(), _>(error))
}

type Resolver = Box<dyn FnOnce(Env) -> napi::Result<String> + Send>;

/// An unsettled promise would keep Node alive for ever.
struct Pending(Option<JsDeferred<String, Resolver>>);

impl Pending {
    fn settle(&mut self, answer: String) {
        if let Some(deferred) = self.0.take() {
            deferred.resolve(Box::new(|_| Ok(answer)));
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if self.0.is_some() {
            self.settle(failure(disposed()));
        }
    }
}

struct Log(Host);

impl<S: Subscriber> Layer<S> for Log {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut parts = vec![];
        event.record(&mut |field: &Field, value: &dyn Debug| {
            parts.push(if field.name() == "message" {
                format!("{value:?}")
            } else {
                format!("{field}={value:?}")
            });
        });
        let call = Call::Log {
            level: &event.metadata().level().as_str().to_lowercase(),
            message: &parts.join(" "),
        };
        // The first poll queues the call, and its answer is of no use.
        self.0.call::<()>(&call).now_or_never();
    }
}

/// For constructors, which cannot return an answer: `lib/` reads the message as one.
pub fn thrown(error: Error) -> napi::Error {
    napi::Error::from_reason(failure(error))
}
