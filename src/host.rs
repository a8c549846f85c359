//! Every call from the core to its caller. `lib/callbacks.cts` is the other end.

use std::{net::IpAddr, sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    error::{Code, Error, Result},
    json::{parse_input, to_json},
    proxy::{AddressQuery, Network},
    turn::{Message, Question, TurnEvent},
};

/// For callbacks that wait on no person and no tool.
const PROMPT_ANSWER: Duration = Duration::from_secs(30);

#[derive(Serialize)]
#[serde(
    tag = "call",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Call<'a> {
    Events {
        events: &'a [TurnEvent],
    },
    RunTool {
        index: usize,
        call_id: &'a str,
        arguments: &'a Value,
    },
    /// Fires the signal that the turn's tools and questions were given.
    Cancel,
    Ask {
        question: &'a Question,
    },
    Permit {
        request: &'a Value,
    },
    Hook {
        name: &'a str,
        input: &'a Value,
        session_id: &'a str,
    },
    Append {
        messages: &'a [Message],
    },
    Read {
        max_bytes: usize,
    },
    Cursor,
    IsCurrent {
        cursor: &'a str,
    },
    ResolveAddresses {
        query: &'a AddressQuery,
    },
    TrustedRoots,
    Log {
        level: &'a str,
        message: &'a str,
    },
}

/// Takes a serialized [`Call`], and gives `{"Ok": value}` or `{"Err": message}`.
pub type Transport = dyn Fn(String) -> BoxFuture<'static, Result<String>> + Send + Sync;

#[derive(Clone)]
pub struct Host(pub Arc<Transport>);

impl Host {
    /// Waits without a bound: the turn's cancellation is the bound.
    pub fn call<T: DeserializeOwned>(
        &self,
        call: &Call,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let answer = (self.0)(to_json(call));
        async move {
            match parse_input::<std::result::Result<T, String>>(&answer.await?) {
                Ok(outcome) => outcome.map_err(|thrown| Error::new(Code::CallbackFailed, thrown)),
                Err(shape) => Err(Error::new(
                    Code::CallbackFailed,
                    format!("A callback returned the wrong shape. {shape}"),
                )),
            }
        }
    }

    pub fn call_promptly<T: DeserializeOwned>(
        &self,
        call: &Call,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let answer = self.call(call);
        async move {
            tokio::time::timeout(PROMPT_ANSWER, answer)
                .await
                .map_err(|_| {
                    let seconds = PROMPT_ANSWER.as_secs();
                    Error::new(
                        Code::CallbackFailed,
                        format!("A callback did not return within {seconds} s."),
                    )
                })?
        }
    }
}

impl Network for Host {
    fn vetted_addresses(
        &self,
        query: AddressQuery,
    ) -> BoxFuture<'static, Result<Option<Vec<IpAddr>>>> {
        Box::pin(self.call_promptly(&Call::ResolveAddresses { query: &query }))
    }

    fn trusted_roots(&self) -> BoxFuture<'static, Result<Vec<String>>> {
        Box::pin(self.call_promptly(&Call::TrustedRoots))
    }
}
