//! A proxy of its own, for one provider and sessions that the caller runs.

use std::sync::Arc;

use napi::{Env, Result, bindgen_prelude::Object};
use napi_derive::napi;
use serde::Deserialize;
use tokio::sync::OnceCell;

use super::{
    callback::{self, Callback},
    executor::{Executor, thrown},
};
use crate::{
    auth::Machine,
    error::{Code, Error},
    host::Host,
    json::parse_input,
    provider::Provider,
    proxy::{Armed, Proxy, Route},
};

#[napi]
pub struct NativeProxy {
    host: Host,
    /// Armed throughout: only the caller knows when its turns run.
    serving: Arc<OnceCell<(Proxy, Route, Armed)>>,
    executor: Executor,
}

#[derive(Deserialize)]
struct Opening {
    provider: Provider,
    machine: Machine,
}

#[napi]
impl NativeProxy {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        options: String,
        #[napi(ts_arg_type = "(call: string) => Promise<string>")] callback: Callback,
    ) -> Result<Self> {
        let host = callback::host(callback);
        Ok(Self {
            executor: Executor::start(&options, host.clone()).map_err(thrown)?,
            serving: Arc::default(),
            host,
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn open<'env>(&self, env: &'env Env, opening: String) -> Result<Object<'env>> {
        let (host, serving) = (self.host.clone(), self.serving.clone());
        self.executor.promise(env, async move {
            let Opening {
                provider: Provider::Byok(endpoint),
                machine,
            } = parse_input(&opening)?
            else {
                return Err(Error::new(
                    Code::InvalidInput,
                    "The subscription needs no proxy. Check that `mode` is \"byok\" first.",
                ));
            };
            let proxy = Proxy::start(Arc::new(host)).await?;
            let route = proxy.route(endpoint, &machine.env).await?;
            let (config, armed) = (serde_json::json!(route.session_provider()), route.arm());
            _ = serving.set((proxy, route, armed));
            Ok(config)
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn close<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        let serving = self.serving.clone();
        self.executor.finish(env, async move {
            if let Some((proxy, ..)) = serving.get() {
                proxy.close().await;
            }
        })
    }
}
