//! The pool, a running call's handle, and a prepared reset.

use std::sync::Arc;

use napi::{Env, Result, bindgen_prelude::Object};
use napi_derive::napi;
use serde_json::value::{RawValue, to_raw_value};

use super::{
    callback::{self, Callback},
    executor::{Executor, thrown},
};
use crate::{
    error::Error,
    json::parse_input,
    pool::{Control, Pool, Reset, abortable},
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
    pool: Arc<Pool>,
    executor: Executor,
}

#[napi]
impl NativePool {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        options: String,
        #[napi(ts_arg_type = "(call: string) => Promise<string>")] callback: Callback,
    ) -> Result<Self> {
        let host = callback::host(callback);
        let (parsed, executor) = (
            parse_input(&options).map_err(thrown)?,
            Executor::start(&options, host.clone()).map_err(thrown)?,
        );
        let pool = {
            let _inside = executor.handle.enter();
            Pool::new(parsed, host)
        };
        Ok(Self { pool, executor })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn run_turn<'env>(
        &self,
        env: &'env Env,
        request: String,
        input: String,
        tools: String,
        #[napi(ts_arg_type = "(call: string) => Promise<string>")] callback: Callback,
        control: &NativeControl,
    ) -> Result<Object<'env>> {
        self.executor.promise(
            env,
            self.pool.clone().run_turn(
                request,
                input,
                tools,
                callback::host(callback),
                control.0.clone(),
            ),
        )
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn steer<'env>(
        &self,
        env: &'env Env,
        input: String,
        control: &NativeControl,
    ) -> Result<Object<'env>> {
        self.executor
            .promise(env, control.0.steer(&input).map_err(thrown)?)
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn compact<'env>(
        &self,
        env: &'env Env,
        request: String,
        #[napi(ts_arg_type = "(call: string) => Promise<string>")] callback: Callback,
        control: &NativeControl,
    ) -> Result<Object<'env>> {
        self.executor.promise(
            env,
            self.pool
                .clone()
                .compact(request, callback::host(callback), control.0.clone()),
        )
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn query<'env>(
        &self,
        env: &'env Env,
        query: Query,
        request: String,
        control: &NativeControl,
    ) -> Result<Object<'env>> {
        let (pool, control) = (self.pool.clone(), control.0.clone());
        self.executor.promise(env, async move {
            abortable(&control, query.answer(&pool, &request)).await
        })
    }

    #[napi(catch_unwind)]
    pub fn prepare_reset(&self, location: String) -> Result<NativeReset> {
        Reset::prepare(&self.pool, &location)
            .map(|reset| NativeReset(Arc::new(reset)))
            .map_err(thrown)
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn release_reset<'env>(&self, env: &'env Env, reset: &NativeReset) -> Result<Object<'env>> {
        let reset = reset.0.clone();
        self.executor.promise(env, async move {
            reset.release().await;
            Ok::<_, Error>(())
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn dispose<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        let pool = self.pool.clone();
        self.executor
            .finish(env, async move { pool.dispose().await })
    }
}

/// The pool's calls that need no callback.
#[napi(string_enum = "camelCase")]
pub enum Query {
    StartRuntime,
    FingerprintRuntime,
    ListModels,
    Account,
    Login,
    Logout,
    Stats,
}

impl Query {
    async fn answer(self, pool: &Pool, request: &str) -> crate::error::Result<Box<RawValue>> {
        pool.check_open()?;
        let answer = match self {
            Self::StartRuntime => to_raw_value(&pool.start_runtime(request).await?),
            Self::FingerprintRuntime => to_raw_value(&pool.fingerprint_runtime(request).await?),
            Self::ListModels => to_raw_value(&pool.list_models(request).await?),
            Self::Account => to_raw_value(&pool.account(request).await?),
            Self::Login => to_raw_value(&pool.login(request).await?),
            Self::Logout => to_raw_value(&pool.logout(request).await?),
            Self::Stats => to_raw_value(&pool.stats()),
        };
        answer.map_err(|_| Error::bug())
    }
}

#[napi]
pub struct NativeReset(Arc<Reset>);

#[napi]
impl NativeReset {
    #[napi(catch_unwind)]
    pub fn commit(&self) -> Result<()> {
        self.0.commit().map_err(thrown)
    }

    #[napi(catch_unwind)]
    pub fn rollback(&self) -> Result<()> {
        self.0.rollback().map_err(thrown)
    }
}
