//! The one way from Rust into JavaScript. `lib/callbacks.cts` is the other end.

use std::sync::Arc;

use napi::{Status, bindgen_prelude::Promise, threadsafe_function::ThreadsafeFunction};
use serde::{Serialize, de::DeserializeOwned};

use super::json::parse;
use crate::{
    api::{Pending, Remote},
    error::{Code, Error},
    text::to_json,
};

/// Takes `[name, arguments]`, and gives `{"Ok": value}` or `{"Err": message}`. Weak, so that an idle pool does not
/// keep Node alive.
pub type Callback = ThreadsafeFunction<String, Promise<String>, String, Status, false, true>;

pub struct JavaScript(Arc<Callback>);

impl JavaScript {
    pub fn new(callback: Callback) -> Arc<Self> {
        Arc::new(Self(Arc::new(callback)))
    }
}

impl Remote for JavaScript {
    fn call<T: DeserializeOwned + 'static>(
        &self,
        name: &str,
        arguments: &impl Serialize,
    ) -> Pending<T> {
        let callback = self.0.clone();
        let call = to_json(&(name, arguments));
        let failed = |message| Error::new(Code::CallbackFailed, message);
        Box::pin(async move {
            // The other ways to call would end the process if JavaScript threw.
            let answer = async { callback.call_async_catch(call).await?.await };
            let answer = answer.await.map_err(|error| {
                failed(format!("JavaScript could not be called: {}", error.reason))
            })?;
            parse::<Result<T, String>>(&answer)
                .map_err(|shape| failed(format!("A callback returned the wrong shape. {shape}")))?
                .map_err(failed)
        })
    }
}
