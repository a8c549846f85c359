//! The one way from Rust into JavaScript.

use std::sync::Arc;

use napi::{Status, bindgen_prelude::Promise, threadsafe_function::ThreadsafeFunction};

use crate::{
    error::{Code, Error},
    host::Host,
};

/// `(call: string) => Promise<string>`. Weak, so that an idle pool does not keep Node alive.
pub type Callback = ThreadsafeFunction<String, Promise<String>, String, Status, false, true>;

pub fn host(callback: Callback) -> Host {
    let callback = Arc::new(callback);
    Host(Arc::new(move |call| {
        let callback = callback.clone();
        Box::pin(async move {
            // The other ways to call would end the process if JavaScript threw.
            let answer = async { callback.call_async_catch(call).await?.await };
            answer.await.map_err(|error| {
                Error::new(
                    Code::CallbackFailed,
                    format!("JavaScript could not be called: {}", error.reason),
                )
            })
        })
    }))
}
