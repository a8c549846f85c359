//! The entry to turns, compactions and resets.

use std::{sync::Arc, time::UNIX_EPOCH};

use tokio::time::Instant;

use super::{
    compaction,
    context::{Callbacks, Reply, RunContext},
    control::Control,
    plan::Plan,
    turn,
};
use crate::{
    api::{
        CompactRequest, Failure, FromCaller, Outcome, SessionLocation, TurnOptions, TurnRequest,
        TurnResult, TurnStats,
    },
    auth,
    conversation::{ChatFiles, Reset, Store},
    error::{Code, Error, Result},
    pool::Pool,
    runtime::{account::name_credential, session::UserInput},
    tools::ToolDescription,
    turn::Compaction,
};

#[derive(Clone)]
pub struct Runner {
    pub pool: Arc<Pool>,
    store: Arc<Store>,
}

impl Runner {
    pub fn new(pool: Arc<Pool>) -> Self {
        Self {
            pool,
            store: Arc::default(),
        }
    }

    pub async fn run_turn(
        &self,
        call: FromCaller<TurnRequest>,
        input: UserInput,
        tools: Vec<ToolDescription>,
        callbacks: Callbacks,
        control: Arc<Control>,
    ) -> Outcome<TurnResult> {
        let began = Instant::now();
        let plan = Plan::new(
            call.request.session,
            call.request.options,
            call.process,
            call.has,
        )?;
        input.check_size()?;
        let context = self.context(plan, callbacks, control);
        let outcome = supervise(&context, |context, mut reply| async move {
            if let Err(error) = turn::run(&context, &input, tools, &mut reply).await {
                reply.send(Err(error.into()));
            }
        })
        .await;
        self.pool
            .note_turn(turn_stats(&context.plan, began, &outcome));
        outcome
    }

    pub async fn compact(
        &self,
        call: FromCaller<CompactRequest>,
        callbacks: Callbacks,
        control: Arc<Control>,
    ) -> Outcome<Compaction> {
        let CompactRequest {
            session,
            instructions,
        } = call.request;
        let plan = Plan::new(session, TurnOptions::default(), call.process, call.has)?;
        let context = self.context(plan, callbacks, control);
        supervise(&context, |context, mut reply| async move {
            let compacted = compaction::on_request(&context, instructions.as_deref()).await;
            reply.send(compacted.map_err(Failure::from));
        })
        .await
    }

    pub fn prepare_reset(&self, call: &FromCaller<SessionLocation>) -> Result<Arc<Reset>> {
        self.pool.check_open()?;
        let agent = auth::locate(&call.request.agent, &call.process)?;
        let files = ChatFiles::new(&agent, &call.request.session_id)?;
        Ok(Reset::new(self.pool.clone(), self.store.clone(), files))
    }

    fn context(&self, plan: Plan, callbacks: Callbacks, control: Arc<Control>) -> Arc<RunContext> {
        let register = |files| {
            self.store
                .register(files, plan.spec.runtime.incognito, control.cancel.clone())
        };
        Arc::new(RunContext {
            reset_handle: plan.files.clone().map(register),
            spending: plan.spending(self.pool.options.spending_cap),
            pool: self.pool.clone(),
            store: self.store.clone(),
            plan,
            callbacks,
            control,
        })
    }
}

/// Runs `work` as a task of its own, so that it finishes its clean-up even after its caller has been answered.
async fn supervise<T, F: Future<Output = ()> + Send + 'static>(
    context: &Arc<RunContext>,
    work: impl FnOnce(Arc<RunContext>, Reply<T>) -> F,
) -> Outcome<T> {
    let RunContext {
        pool,
        control,
        plan,
        ..
    } = &**context;
    let _admission = pool.admit_turn()?;
    let (reply, replied) = Reply::channel();
    pool.tasks.spawn(abort_at_disposal(
        context.clone(),
        work(context.clone(), reply),
    ));
    let outcome = tokio::select! {
        biased;
        // The task drops its reply only if it panics.
        outcome = replied => outcome.unwrap_or_else(|_| Err(Error::bug().into())),
        () = control.aborted_before_send() => Err(Error::aborted().into()),
    };
    control.close();
    outcome.map_err(|Failure { error, partial }| {
        let error = match error.code {
            Code::Aborted if pool.closed.is_cancelled() => Error::disposed(),
            _ => name_credential(&plan.spec.runtime.identity, error),
        };
        Failure { error, partial }
    })
}

async fn abort_at_disposal(context: Arc<RunContext>, work: impl Future<Output = ()>) {
    let mut work = std::pin::pin!(work);
    if context
        .pool
        .closed
        .run_until_cancelled(&mut work)
        .await
        .is_none()
    {
        context.control.cancel.cancel();
        work.await;
    }
}

fn turn_stats(plan: &Plan, began: Instant, outcome: &Outcome<TurnResult>) -> TurnStats {
    let result = outcome
        .as_ref()
        .map_or_else(|failure| failure.partial.as_deref(), Some);
    TurnStats {
        agent_id: plan.spec.runtime.identity.agent().id.clone(),
        model: format!("{}/{}", plan.spec.model.provider, plan.spec.model.id),
        ended_at: UNIX_EPOCH.elapsed().unwrap_or_default().as_millis(),
        duration_ms: began.elapsed().as_millis(),
        answered_by: result.and_then(|result| result.progress.last_model().map(String::from)),
        credits: result.and_then(|result| result.progress.usage.credits),
        session: result.map(|result| result.session),
        error: outcome.as_ref().err().map(|failure| failure.error.clone()),
    }
}
