//! The pool itself: what calls share, and its orderly end.

use std::{
    collections::VecDeque,
    path::PathBuf,
    sync::{Arc, Mutex, atomic::Ordering},
    time::Duration,
};

use tokio::{
    sync::{OnceCell, OwnedSemaphorePermit, Semaphore},
    time::timeout,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    attached::{Attached, SessionSpec},
    keyed::{Keyed, Slot},
    runtimes::{Acquired, Launcher, RuntimeKey, RuntimeSpec},
};
use crate::{
    api::{Network, PoolOptions, PoolStats, RuntimeStats, TurnStats},
    error::{Code, Error, Result},
    proxy::Proxy,
    runtime::{
        Launch, Runtime,
        session::{Session, Settings},
    },
};

/// Running and queued together.
const MAX_ACTIVE_TURNS: usize = 4096;
/// A runtime keeps some tens of kilobytes of each turn for good, so it is then replaced.
const TRIES_PER_RUNTIME: u32 = 1000;
const KEPT_TURNS: usize = 20;
/// How long running turns have to write their last messages before their runtimes are stopped.
const DISPOSE_PATIENCE: Duration = Duration::from_secs(5);

/// The folder of a conversation's files, which no other conversation has.
pub type ChatKey = PathBuf;
pub type SessionSlot = Slot<ChatKey, Attached>;

pub struct Pool {
    pub options: PoolOptions,
    /// Cancelled when disposal begins.
    pub closed: CancellationToken,
    /// Disposal waits for these.
    pub tasks: TaskTracker,
    launcher: Launcher,
    network: Arc<dyn Network>,
    runtimes: Arc<Keyed<RuntimeKey, Arc<Runtime>>>,
    sessions: Arc<Keyed<ChatKey, Attached>>,
    proxy: OnceCell<Proxy>,
    admissions: Arc<Semaphore>,
    recent_turns: Mutex<VecDeque<TurnStats>>,
}

impl Pool {
    /// Must be called inside the tokio runtime that will serve the pool.
    pub fn new(options: PoolOptions, network: Arc<dyn Network>, launcher: Launcher) -> Arc<Self> {
        let closed = CancellationToken::new();
        let runtimes = Keyed::new(options.idle_ttl_ms.0, options.max_runtimes);
        let sessions = Keyed::new(options.idle_ttl_ms.0, options.max_sessions);
        tokio::spawn(
            closed
                .clone()
                .run_until_cancelled_owned(runtimes.clone().reap()),
        );
        tokio::spawn(
            closed
                .clone()
                .run_until_cancelled_owned(sessions.clone().reap()),
        );
        Arc::new(Self {
            options,
            closed,
            tasks: TaskTracker::new(),
            launcher,
            network,
            runtimes,
            sessions,
            proxy: OnceCell::new(),
            admissions: Arc::new(Semaphore::new(MAX_ACTIVE_TURNS)),
            recent_turns: Mutex::default(),
        })
    }

    pub fn check_open(&self) -> Result<()> {
        if self.closed.is_cancelled() {
            return Err(Error::disposed());
        }
        Ok(())
    }

    /// Counts a turn as active while the result lives.
    pub fn admit_turn(&self) -> Result<OwnedSemaphorePermit> {
        self.check_open()?;
        self.admissions.clone().try_acquire_owned().map_err(|_| {
            let message = format!(
                "{MAX_ACTIVE_TURNS} turns are running or queued already. Wait for some to end."
            );
            Error::new(Code::LimitExceeded, message)
        })
    }

    /// Callers that arrive together share one start.
    pub async fn acquire(&self, spec: &RuntimeSpec) -> Result<Acquired> {
        let lease = self.runtimes.lease(RuntimeKey::new(spec));
        let is_due =
            |runtime: &Arc<Runtime>| runtime.tries.load(Ordering::Relaxed) >= TRIES_PER_RUNTIME;
        if let Some(old) = lease.take_if(is_due).await {
            self.tasks.spawn(async move {
                old.users.close();
                old.users.wait().await;
                old.stop().await;
            });
        }
        let mut is_new = false;
        let start = async {
            let launch = Launch {
                install_dir: &self.options.install_dir,
                identity: &spec.identity,
                incognito: spec.incognito,
                process: &spec.process,
            };
            let link = (self.launcher)(&launch)?;
            is_new = true;
            Runtime::connect(link, &launch, self.options.unresponsive_timeout_ms.0)
                .await
                .map(Arc::new)
        };
        let running = lease.get_or_start(|runtime| runtime.lost().is_none(), start);
        let runtime = self
            .closed
            .run_until_cancelled(running)
            .await
            .ok_or_else(Error::disposed)??;
        Ok(Acquired {
            _user: runtime.users.token(),
            runtime,
            is_new,
            lease,
        })
    }

    /// A conversation's attached session, if it has one. Callers get it in the order in which they asked.
    pub async fn lock_session(&self, chat: ChatKey) -> SessionSlot {
        self.sessions.lease(chat).into_slot().await
    }

    /// A session with its route, ready to be created or resumed.
    pub async fn prepare_session(
        &self,
        spec: &SessionSpec,
        runtime: &Arc<Runtime>,
        id: String,
        settings: &Settings,
    ) -> Result<Attached> {
        let mut route = None;
        if let Some(endpoint) = &spec.endpoint {
            let proxy = self
                .proxy
                .get_or_try_init(|| Proxy::start(self.network.clone()))
                .await?;
            let opened = proxy
                .route(endpoint.clone(), &spec.runtime.process.env)
                .await?;
            opened.join_pool();
            if settings.options.caps_output {
                opened.cap_output();
            }
            route = Some(opened);
        }
        let session = Session {
            runtime: runtime.clone(),
            id,
            home: spec.runtime.identity.agent().home.clone(),
        };
        Ok(Attached::new(session, settings.clone(), route))
    }

    pub fn note_turn(&self, turn: TurnStats) {
        let mut recent = self.recent_turns.lock().unwrap();
        if recent.len() == KEPT_TURNS {
            recent.pop_front();
        }
        recent.push_back(turn);
    }

    pub fn stats(&self) -> PoolStats {
        let runtimes = self.runtimes.survey(|key, runtime| {
            Some(RuntimeStats {
                pid: runtime.filter(|runtime| runtime.lost().is_none())?.info.pid,
                agent_id: key.agent.id.clone(),
                auth_mode: key.auth_mode,
                auth_profile_id: key.profile_id.clone(),
            })
        });
        let is_alive = |attached: &Attached| attached.session().runtime.lost().is_none();
        let sessions = self
            .sessions
            .survey(|_, attached| attached.is_none_or(is_alive).then_some(()));
        PoolStats {
            runtimes,
            attached_sessions: sessions.len(),
            active_turns: MAX_ACTIVE_TURNS - self.admissions.available_permits(),
            recent_turns: self.recent_turns.lock().unwrap().clone(),
        }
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
        // A turn that was waiting on its runtime can end now, and must still tell its caller what it did.
        _ = timeout(DISPOSE_PATIENCE * 3, self.tasks.wait()).await;
        if let Some(proxy) = self.proxy.get() {
            proxy.close().await;
        }
    }
}
