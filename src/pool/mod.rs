//! The pool: shared runtimes, attached sessions and stored bindings. All state hangs off it.

mod account;
mod attached;
mod bindings;
mod compaction;
mod control;
mod conversation;
mod driver;
mod keyed;
mod mirror;
mod options;
mod request;
mod reset;
mod runtimes;
mod stats;
mod store;
mod transcript;
mod turn;

use std::{
    collections::VecDeque,
    path::PathBuf,
    sync::{Arc, Mutex, atomic::Ordering},
    time::Duration,
};

pub use control::Control;
use futures_util::future::BoxFuture;
pub use options::PoolOptions;
pub use reset::Reset;
use serde::Serialize;
use tokio::{
    sync::{OnceCell, Semaphore, oneshot},
    time::{Instant, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::{
    attached::Attached,
    bindings::Address,
    driver::{Surroundings, aborted},
    keyed::Keyed,
    request::{Plan, parse_user_input},
    runtimes::RuntimeKey,
    stats::TurnStats,
    store::Store,
    turn::{TurnFailure, TurnResult},
};
use crate::{
    error::{Code, Error, Result},
    host::Host,
    json::machine_of,
    proxy::Proxy,
    runtime::{self, Runtime, RuntimeInfo},
    turn::Compaction,
};

/// Running and queued together.
const MAX_ACTIVE_TURNS: usize = 4096;
/// How long running turns have to write their last messages before their runtimes go.
const DISPOSE_PATIENCE: Duration = Duration::from_secs(5);

pub struct Pool {
    options: PoolOptions,
    /// The pool's own callbacks. A turn brings its own.
    host: Host,
    runtimes: Arc<Keyed<RuntimeKey, Arc<Runtime>>>,
    sessions: Arc<Keyed<Address, Attached>>,
    store: Arc<Store>,
    proxy: OnceCell<Proxy>,
    admissions: Arc<Semaphore>,
    recent_turns: Mutex<VecDeque<TurnStats>>,
    closed: CancellationToken,
    tasks: TaskTracker,
}

#[derive(Serialize)]
pub struct RuntimeFingerprint {
    path: PathBuf,
    fingerprint: String,
}

type Outcome<T> = std::result::Result<T, TurnFailure>;

/// Lets a call answer its caller before it has given up the conversation.
struct Reply<T>(Option<oneshot::Sender<Outcome<T>>>);

impl<T> Reply<T> {
    fn send(&mut self, outcome: Outcome<T>) {
        if let Some(sender) = self.0.take() {
            _ = sender.send(outcome);
        }
    }
}

impl Pool {
    /// Must be called inside the tokio runtime that will serve the pool.
    pub fn new(options: PoolOptions, host: Host) -> Arc<Self> {
        let pool = Self {
            runtimes: Keyed::new(options.idle_ttl_ms.0, options.max_runtimes),
            sessions: Keyed::new(options.idle_ttl_ms.0, options.max_sessions),
            store: Arc::default(),
            proxy: OnceCell::new(),
            admissions: Arc::new(Semaphore::new(MAX_ACTIVE_TURNS)),
            recent_turns: Mutex::default(),
            closed: CancellationToken::new(),
            tasks: TaskTracker::new(),
            options,
            host,
        };
        tokio::spawn(
            pool.closed
                .clone()
                .run_until_cancelled_owned(pool.runtimes.clone().reap()),
        );
        tokio::spawn(
            pool.closed
                .clone()
                .run_until_cancelled_owned(pool.sessions.clone().reap()),
        );
        Arc::new(pool)
    }

    pub async fn run_turn(
        self: Arc<Self>,
        request: String,
        input: String,
        tools: String,
        host: Host,
        control: Arc<Control>,
    ) -> Outcome<TurnResult> {
        let (began, plan, parsed) = (
            Instant::now(),
            Arc::new(Plan::parse(&request)?),
            parse_user_input(&input)?,
        );
        drop((request, input));
        let outcome = self
            .exclusively(plan.clone(), host, control, |pool, around, slot, reply| {
                Box::pin(async move { turn::run(pool, around, slot, &parsed, tools, reply).await })
            })
            .await;
        match &outcome {
            Ok(result) => self.note_turn(&plan, began.elapsed(), Some(result.session), None),
            Err(failure) => self.note_turn(
                &plan,
                began.elapsed(),
                failure.partial.as_ref().map(|partial| partial.session),
                Some(&failure.error),
            ),
        }
        outcome
    }

    pub async fn compact(
        self: Arc<Self>,
        request: String,
        host: Host,
        control: Arc<Control>,
    ) -> Outcome<Compaction> {
        self.exclusively(
            Arc::new(Plan::parse(&request)?),
            host,
            control,
            |pool, around, slot, reply| {
                Box::pin(async move {
                    compaction::run(pool, around, slot)
                        .await
                        .map(|compaction| reply.send(Ok(compaction)))
                })
            },
        )
        .await
    }

    /// Runs `work` when it is the conversation's turn, as a task of its own, so that it always gets to clean up.
    async fn exclusively<T, W>(
        self: &Arc<Self>,
        plan: Arc<Plan>,
        host: Host,
        control: Arc<Control>,
        work: W,
    ) -> Outcome<T>
    where
        T: Send + 'static,
        W: for<'a> FnOnce(
                &'a Pool,
                &'a Surroundings<'a>,
                &'a mut Option<Attached>,
                &'a mut Reply<T>,
            ) -> BoxFuture<'a, Result<()>>
            + Send
            + 'static,
    {
        self.check_open()?;
        let too_many = |_| {
            Error::new(
                Code::LimitExceeded,
                format!(
                    "{MAX_ACTIVE_TURNS} turns are running or queued already. Wait for some to end."
                ),
            )
        };
        let _admission = self
            .admissions
            .clone()
            .try_acquire_owned()
            .map_err(too_many)?;
        let (sender, replied) = oneshot::channel();
        let tenure = plan.address.as_ref().map(|address| {
            self.store
                .enlist(address, plan.request.incognito, &control.cancel)
        });
        let (pool, task_plan, task_control) = (self.clone(), plan.clone(), control.clone());
        self.tasks.spawn(async move {
            let (plan, control) = (&*task_plan, &*task_control);
            let around = Surroundings {
                plan,
                control,
                host: &host,
                tenure: tenure.as_ref(),
                inactivity: pool.options.inactivity_timeout_ms.0,
            };
            let mut reply = Reply(Some(sender));
            let served = async {
                let Some(address) = &plan.address else {
                    return work(&pool, &around, &mut None, &mut reply).await;
                };
                let lease = pool.sessions.lease(address.clone());
                let mut slot = control
                    .cancel
                    .run_until_cancelled(lease.lock())
                    .await
                    .ok_or_else(aborted)?;
                work(&pool, &around, &mut slot, &mut reply).await
            };
            let closing = async {
                pool.closed.cancelled().await;
                control.cancel.cancel();
                std::future::pending().await
            };
            if let Err(error) =
                tokio::select! { biased; outcome = served => outcome, never = closing => never }
            {
                reply.send(Err(error.into()));
            }
        });
        // Before the send there is nothing to report, so an abort need not wait for a slow start.
        let aborted_early = async {
            control.cancel.cancelled().await;
            if control.sent.load(Ordering::SeqCst) {
                std::future::pending::<()>().await;
            }
        };
        let panicked = |_| Err(Error::bug().into());
        let outcome = tokio::select! {
            biased;
            outcome = replied => outcome.unwrap_or_else(panicked),
            () = aborted_early => Err(aborted().into()),
        };
        control.close();
        outcome.map_err(|failure| match failure.error.code {
            Code::Aborted if self.closed.is_cancelled() => TurnFailure {
                error: disposed(),
                ..failure
            },
            _ => TurnFailure {
                error: request::explain(&plan.identity, failure.error),
                ..failure
            },
        })
    }

    pub async fn start_runtime(&self, request: &str) -> Result<RuntimeInfo> {
        let plan = Plan::parse(request)?;
        Ok(self
            .acquire(
                &plan.identity,
                plan.request.incognito,
                &plan.request.machine,
            )
            .await?
            .runtime
            .info
            .clone())
    }

    pub async fn fingerprint_runtime(&self, request: &str) -> Result<RuntimeFingerprint> {
        let path = self.locate_runtime(&machine_of(request)?)?;
        let executable = path.clone();
        let hashed = tokio::task::spawn_blocking(move || runtime::fingerprint(&executable))
            .await
            .unwrap_or_else(|panic| Err(panic.into()));
        let unreadable = |error| {
            Error::new(
                Code::RuntimeFailed,
                format!(
                    "Cannot read the runtime's files beside {}: {error}. Reinstall the plugin.",
                    path.display()
                ),
            )
        };
        Ok(RuntimeFingerprint {
            fingerprint: hashed.map_err(unreadable)?,
            path,
        })
    }

    async fn proxy(&self) -> Result<&Proxy> {
        self.proxy
            .get_or_try_init(|| Proxy::start(Arc::new(self.host.clone())))
            .await
    }

    pub fn check_open(&self) -> Result<()> {
        if self.closed.is_cancelled() {
            Err(disposed())
        } else {
            Ok(())
        }
    }

    async fn unless_closed<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.closed
            .run_until_cancelled(work)
            .await
            .ok_or_else(disposed)?
    }

    pub async fn dispose(&self) {
        self.closed.cancel();
        self.tasks.close();
        let orderly = async {
            self.tasks.wait().await;
            self.sessions.retire_all().await;
        };
        _ = timeout(DISPOSE_PATIENCE, orderly).await;
        self.runtimes.retire_all().await;
        // A turn that was waiting on its runtime can end now, and its caller is owed the account of what it did.
        _ = timeout(DISPOSE_PATIENCE * 3, self.tasks.wait()).await;
        if let Some(proxy) = self.proxy.get() {
            proxy.close().await;
        }
    }
}

pub fn disposed() -> Error {
    Error::new(
        Code::Disposed,
        "The pool or proxy has been closed. Create a new one.",
    )
}

/// For work that is safe to drop at any point.
pub async fn abortable<T>(control: &Control, work: impl Future<Output = Result<T>>) -> Result<T> {
    control
        .cancel
        .run_until_cancelled(work)
        .await
        .ok_or_else(aborted)?
}
