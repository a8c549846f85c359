//! The thread of one pool or proxy, its log, and the promises that it settles.

use std::{fmt::Debug, panic::AssertUnwindSafe, sync::Arc, thread};

use futures_util::FutureExt;
use napi::{Env, JsDeferred};
use serde::Serialize;
use tokio::runtime::{Builder, Handle};
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::{Event, Level, Subscriber, field::Field};
use tracing_subscriber::{Layer, filter::Targets, layer::Context, prelude::*};

use super::json::{Answer, encode_failure, encode_outcome};
use crate::{
    api::{Failure, LogLevel, LogOptions, Logger},
    error::{Code, Error, Result},
};

/// In the order of `LogLevel`.
const LEVELS: [(LogLevel, Level); 5] = [
    (LogLevel::Error, Level::ERROR),
    (LogLevel::Warn, Level::WARN),
    (LogLevel::Info, Level::INFO),
    (LogLevel::Debug, Level::DEBUG),
    (LogLevel::Trace, Level::TRACE),
];

/// Loading the addon starts nothing, and OpenClaw loads it many times, so there is no shared tokio runtime.
///
/// It must have exactly one thread. The core checks and then acts between two awaits with no lock, as in
/// `Control::mark_sent`; `finish` relies on the order of tasks; and the log's subscriber is thread-local.
pub struct Executor {
    pub handle: Handle,
    stop: DropGuard,
}

impl Executor {
    pub fn start(options: &LogOptions, logger: Arc<dyn Logger>) -> Result<Self> {
        let (_, level) = LEVELS[options.log_level.unwrap_or_default() as usize];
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
        let handle = runtime.handle().clone();
        let stop = CancellationToken::new();
        let stopped = stop.clone().cancelled_owned();
        // Our own events only: the HTTP libraries trace headers.
        let log = tracing_subscriber::registry().with(
            Log(logger).with_filter(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level)),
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
    pub fn promise<'env, T: Serialize, E: Into<Failure>>(
        &self,
        env: &'env Env,
        work: impl Future<Output = std::result::Result<T, E>> + Send + 'static,
    ) -> napi::Result<Answer<'env, T>> {
        let (deferred, promise) = env.create_deferred()?;
        let mut unsettled = Unsettled(Some(deferred));
        self.handle.spawn(async move {
            let answer = AssertUnwindSafe(work.map(encode_outcome))
                .catch_unwind()
                .await;
            unsettled.settle(answer.unwrap_or_else(|_| encode_failure(Error::bug())));
        });
        Ok(Answer::new(promise))
    }

    /// Runs `last`, and then ends the thread.
    pub fn finish<'env>(
        &self,
        env: &'env Env,
        last: impl Future<Output = ()> + Send + 'static,
    ) -> napi::Result<Answer<'env, ()>> {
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

type Resolver = Box<dyn FnOnce(Env) -> napi::Result<String> + Send>;

/// An unsettled promise would keep Node alive for ever.
struct Unsettled(Option<JsDeferred<String, Resolver>>);

impl Unsettled {
    fn settle(&mut self, answer: String) {
        if let Some(deferred) = self.0.take() {
            deferred.resolve(Box::new(|_| Ok(answer)));
        }
    }
}

impl Drop for Unsettled {
    fn drop(&mut self) {
        if self.0.is_some() {
            self.settle(encode_failure(Error::disposed()));
        }
    }
}

struct Log(Arc<dyn Logger>);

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
        let known = LEVELS
            .iter()
            .find(|(_, level)| level == event.metadata().level());
        let level = known.map(|(level, _)| *level).unwrap_or_default();
        // The first poll queues the call, and its answer is of no use.
        self.0.log(&level, &parts.join(" ")).now_or_never();
    }
}
