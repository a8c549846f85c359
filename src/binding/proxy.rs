//! A proxy of its own, for one provider and sessions that the caller runs.

use std::sync::Arc;

use napi::{Env, Result};
use napi_derive::napi;
use tokio::sync::OnceCell;

use super::{
    callback::{Callback, JavaScript},
    executor::Executor,
    json::{Answer, Json, thrown},
};
use crate::{
    api::{FromCaller, LogOptions, ProxyRequest},
    error::{Code, Error},
    provider::{CopilotProvider, SessionProvider as SessionProviderConfig},
    proxy::{Armed, Editor, Proxy, Route},
};

#[napi]
pub struct NativeProxy {
    caller: Arc<JavaScript>,
    /// Armed throughout: only the caller knows when its turns run.
    serving: Arc<OnceCell<(Proxy, Route, Armed)>>,
    executor: Executor,
}

#[napi(catch_unwind)]
pub fn create_copilot_byok_proxy(
    options: Json<LogOptions>,
    #[napi(ts_arg_type = "Callback<Network & Logger>")] callback: Callback,
) -> Result<NativeProxy, String> {
    let caller = JavaScript::new(callback);
    let executor = options
        .parse()
        .and_then(|options| Executor::start(&options, caller.clone()));
    Ok(NativeProxy {
        executor: executor.map_err(thrown)?,
        serving: Arc::default(),
        caller,
    })
}

#[napi]
impl NativeProxy {
    #[napi(catch_unwind)]
    pub fn open<'env>(
        &self,
        env: &'env Env,
        request: Json<FromCaller<ProxyRequest>>,
    ) -> Result<Answer<'env, SessionProviderConfig>> {
        let caller = self.caller.clone();
        let serving = self.serving.clone();
        self.executor.promise(env, async move {
            let call = request.parse()?;
            let CopilotProvider::Byok(endpoint) = call.request.provider else {
                return Err(Error::new(
                    Code::InvalidInput,
                    "The subscription needs no proxy. Check that `mode` is \"byok\" first.",
                ));
            };
            let proxy = Proxy::start(caller).await?;
            let route = proxy.route(endpoint, &call.process.env).await?;
            if let Some(settings) = call.request.request_settings {
                settings.check()?;
                route.edit_with(Editor {
                    settings: settings.into(),
                    ..Editor::default()
                });
            }
            let config = route.session_provider().clone();
            let armed = route.arm();
            _ = serving.set((proxy, route, armed));
            Ok(config)
        })
    }

    #[napi(catch_unwind)]
    pub fn close<'env>(&self, env: &'env Env) -> Result<Answer<'env, ()>> {
        let serving = self.serving.clone();
        self.executor.finish(env, async move {
            if let Some((proxy, ..)) = serving.get() {
                proxy.close().await;
            }
        })
    }
}
