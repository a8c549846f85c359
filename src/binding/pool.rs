//! The pool, a running call's handle, and a prepared reset.

use std::sync::Arc;

use napi::{Env, Result};
use napi_derive::napi;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    callback::{Callback, JavaScript},
    executor::Executor,
    json::{Answer, Json, thrown},
};
use crate::{
    api::{
        CompactRequest, FromCaller, GivenCallbacks, LoginOwner, LoginRequest, ModelAccess,
        PoolOptions, PoolStats, SessionLocation, TurnRequest, TurnResult,
    },
    auth::{AgentLocation, CallerProcess, Credentials},
    conversation::Reset,
    error::{self, Error},
    pool::Pool,
    run::{Accounts, Callbacks, Control, Runner},
    runtime::{
        CopilotModelInfo, RuntimeFingerprint, RuntimeInfo, account::CopilotAccount,
        session::UserInput,
    },
    tools::ToolDescription,
    turn::Compaction,
};

#[napi]
#[derive(Default)]
pub struct NativeControl(Arc<Control>);

#[napi]
impl NativeControl {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi(catch_unwind)]
    pub fn abort(&self) {
        self.0.cancel.cancel();
    }

    #[napi(catch_unwind)]
    pub fn finish(&self) {
        self.0.finish();
    }

    #[napi(catch_unwind)]
    pub fn is_steerable(&self) -> bool {
        self.0.is_steerable()
    }
}

#[napi]
pub struct NativePool {
    runner: Runner,
    executor: Executor,
}

#[napi(catch_unwind)]
pub fn create_copilot_client_pool(
    options: Json<PoolOptions>,
    #[napi(ts_arg_type = "Callback<Network & Logger>")] callback: Callback,
) -> Result<NativePool, String> {
    let caller = JavaScript::new(callback);
    let options = options.parse().map_err(thrown)?;
    let executor = Executor::start(&options.log, caller.clone()).map_err(thrown)?;
    let pool = {
        let _inside = executor.handle.enter();
        Pool::new(options, caller, Box::new(|launch| launch.spawn()))
    };
    Ok(NativePool {
        runner: Runner::new(pool),
        executor,
    })
}

#[napi]
impl NativePool {
    #[napi(catch_unwind)]
    pub fn run_turn<'env>(
        &self,
        env: &'env Env,
        request: Json<FromCaller<TurnRequest>>,
        input: Json<UserInput>,
        tools: Json<Vec<ToolDescription>>,
        #[napi(ts_arg_type = "Callback<TurnCallbacks & Partial<Transcript & TranscriptExtras>>")]
        callback: Callback,
        control: &NativeControl,
    ) -> Result<Answer<'env, TurnResult>> {
        let runner = self.runner.clone();
        let control = control.0.clone();
        self.executor.promise(env, async move {
            let call = request.parse()?;
            let callbacks = callbacks(callback, call.has);
            runner
                .run_turn(
                    call,
                    input.parse()?,
                    tools.parse_each()?,
                    callbacks,
                    control,
                )
                .await
        })
    }

    /// Throws at once if the turn takes no messages.
    #[napi(catch_unwind)]
    pub fn steer<'env>(
        &self,
        env: &'env Env,
        input: Json<UserInput>,
        control: &NativeControl,
    ) -> Result<Answer<'env, ()>, String> {
        let taken = input.parse().and_then(|input| control.0.steer(input));
        self.executor
            .promise(env, taken.map_err(thrown)?)
            .map_err(|_| thrown(Error::bug()))
    }

    #[napi(catch_unwind)]
    pub fn compact<'env>(
        &self,
        env: &'env Env,
        request: Json<FromCaller<CompactRequest>>,
        #[napi(ts_arg_type = "Callback<TurnCallbacks & Partial<Transcript & TranscriptExtras>>")]
        callback: Callback,
        control: &NativeControl,
    ) -> Result<Answer<'env, Compaction>> {
        let runner = self.runner.clone();
        let control = control.0.clone();
        self.executor.promise(env, async move {
            let call = request.parse()?;
            let callbacks = callbacks(callback, call.has);
            runner.compact(call, callbacks, control).await
        })
    }

    #[napi(catch_unwind)]
    pub fn start_runtime<'env>(
        &self,
        env: &'env Env,
        request: Json<FromCaller<ModelAccess>>,
        control: &NativeControl,
    ) -> Result<Answer<'env, RuntimeInfo>> {
        self.ask_accounts(env, request, control, Accounts::start_runtime)
    }

    #[napi(catch_unwind)]
    pub fn fingerprint_runtime<'env>(
        &self,
        env: &'env Env,
        request: Json<CallerProcess>,
        control: &NativeControl,
    ) -> Result<Answer<'env, RuntimeFingerprint>> {
        self.ask_accounts(env, request, control, Accounts::fingerprint_runtime)
    }

    #[napi(catch_unwind)]
    pub fn count_unwritten<'env>(
        &self,
        env: &'env Env,
        request: Json<FromCaller<AgentLocation>>,
        control: &NativeControl,
    ) -> Result<Answer<'env, u32>> {
        self.ask_accounts(env, request, control, Accounts::count_unwritten)
    }

    #[napi(catch_unwind)]
    pub fn list_models<'env>(
        &self,
        env: &'env Env,
        request: Json<FromCaller<Credentials>>,
        control: &NativeControl,
    ) -> Result<Answer<'env, Vec<CopilotModelInfo>>> {
        self.ask_accounts(env, request, control, Accounts::list_models)
    }

    #[napi(catch_unwind)]
    pub fn account<'env>(
        &self,
        env: &'env Env,
        request: Json<FromCaller<Credentials>>,
        control: &NativeControl,
    ) -> Result<Answer<'env, CopilotAccount>> {
        self.ask_accounts(env, request, control, Accounts::account)
    }

    #[napi(catch_unwind)]
    pub fn login<'env>(
        &self,
        env: &'env Env,
        request: Json<FromCaller<LoginRequest>>,
        control: &NativeControl,
    ) -> Result<Answer<'env, ()>> {
        self.ask_accounts(env, request, control, Accounts::login)
    }

    #[napi(catch_unwind)]
    pub fn logout<'env>(
        &self,
        env: &'env Env,
        request: Json<FromCaller<LoginOwner>>,
        control: &NativeControl,
    ) -> Result<Answer<'env, ()>> {
        self.ask_accounts(env, request, control, Accounts::logout)
    }

    #[napi(catch_unwind)]
    pub fn stats<'env>(&self, env: &'env Env) -> Result<Answer<'env, PoolStats>> {
        let pool = self.runner.pool.clone();
        self.executor
            .promise(env, async move { pool.check_open().map(|()| pool.stats()) })
    }

    #[napi(catch_unwind)]
    pub fn prepare_reset(
        &self,
        location: Json<FromCaller<SessionLocation>>,
    ) -> Result<NativeReset, String> {
        let reset = location
            .parse()
            .and_then(|call| self.runner.prepare_reset(&call));
        reset.map(NativeReset).map_err(thrown)
    }

    #[napi(catch_unwind)]
    pub fn release_reset<'env>(
        &self,
        env: &'env Env,
        reset: &NativeReset,
    ) -> Result<Answer<'env, ()>> {
        let reset = reset.0.clone();
        self.executor.promise(env, async move {
            reset.release().await;
            Ok::<_, Error>(())
        })
    }

    #[napi(catch_unwind)]
    pub fn dispose<'env>(&self, env: &'env Env) -> Result<Answer<'env, ()>> {
        let pool = self.runner.pool.clone();
        self.executor
            .finish(env, async move { pool.dispose().await })
    }

    fn ask_accounts<'env, Request, T, F>(
        &self,
        env: &'env Env,
        request: Json<Request>,
        control: &NativeControl,
        ask: fn(Accounts, Request) -> F,
    ) -> Result<Answer<'env, T>>
    where
        Request: DeserializeOwned + 'static,
        T: Serialize,
        F: Future<Output = error::Result<T>> + Send + 'static,
    {
        let pool = self.runner.pool.clone();
        let control = control.0.clone();
        self.executor.promise(env, async move {
            pool.check_open()?;
            let asking = ask(Accounts(pool), request.parse()?);
            control.unless_aborted(asking).await
        })
    }
}

fn callbacks(callback: Callback, has: GivenCallbacks) -> Callbacks {
    let caller = JavaScript::new(callback);
    Callbacks {
        transcript: has.transcript.then(|| caller.clone() as _),
        turn: caller,
    }
}

#[napi]
pub struct NativeReset(Arc<Reset>);

#[napi]
impl NativeReset {
    #[napi(catch_unwind)]
    pub fn commit(&self) -> Result<(), String> {
        self.0.commit().map_err(thrown)
    }

    #[napi(catch_unwind)]
    pub fn rollback(&self) -> Result<(), String> {
        self.0.rollback().map_err(thrown)
    }
}
