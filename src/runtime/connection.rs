//! JSON-RPC over the runtime's pipes: our calls, its events and its requests.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use bytes::Bytes;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::{
    sync::{mpsc, oneshot},
    time::Instant,
};

use super::{
    event::{Envelope, Event, RuntimeRequest},
    frame,
    listeners::{Listeners, Subscription},
    no_disk,
};
use crate::{
    auth::Token,
    error::{Code, Error, Result},
    text::to_json,
    tools::SdkToolResult,
};

/// The watchdog catches a frozen process; this catches one that answers all but this call.
const CALL_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Connection {
    /// Holds at most what the running turns have asked for, and the watchdog ends a runtime that stops reading.
    outgoing: mpsc::UnboundedSender<Bytes>,
    state: Mutex<State>,
    token: Option<Token>,
}

struct State {
    last_call_id: u64,
    calls: HashMap<u64, oneshot::Sender<Result<String>>>,
    listeners: Listeners,
    /// By session id: the logs that an incognito runtime is about to read.
    offered_logs: HashMap<String, String>,
    last_heard: Instant,
    lost: Option<Error>,
}

#[derive(Serialize)]
struct Request<'a, P> {
    jsonrpc: &'static str,
    id: u64,
    method: &'a str,
    params: &'a P,
}

impl Connection {
    pub(super) fn new(outgoing: mpsc::UnboundedSender<Bytes>, token: Option<Token>) -> Self {
        let state = State {
            last_call_id: 0,
            calls: HashMap::new(),
            listeners: Listeners::default(),
            offered_logs: HashMap::new(),
            last_heard: Instant::now(),
            lost: None,
        };
        Self {
            outgoing,
            state: Mutex::new(state),
            token,
        }
    }

    /// Hands the frame to the writer before it returns; only the answer is awaited.
    pub fn call<T: DeserializeOwned, P: Serialize>(
        &self,
        method: &'static str,
        params: &P,
    ) -> impl Future<Output = Result<T>> + use<T, P> {
        self.call_within(CALL_TIMEOUT, method, params)
    }

    pub fn call_within<T: DeserializeOwned, P: Serialize>(
        &self,
        limit: Duration,
        method: &'static str,
        params: &P,
    ) -> impl Future<Output = Result<T>> + use<T, P> {
        let (sender, answer) = oneshot::channel();
        let mut state = self.state.lock().unwrap();
        if let Some(lost) = &state.lost {
            _ = sender.send(Err(lost.clone()));
        } else {
            state.last_call_id += 1;
            let id = state.last_call_id;
            state.calls.insert(id, sender);
            self.write(&Request {
                jsonrpc: "2.0",
                id,
                method,
                params,
            });
        }
        async move {
            tracing::trace!("calling {method}");
            let failed = |problem: String| {
                Error::new(
                    Code::RuntimeFailed,
                    format!("The Copilot runtime's answer to {method} {problem}."),
                )
            };
            let Ok(Ok(json)) = tokio::time::timeout(limit, answer).await else {
                return Err(failed(format!("did not come within {} s", limit.as_secs())));
            };
            serde_json::from_str(&json?)
                .map_err(|error| failed(format!("is unreadable: {}", shape_only(&error))))
        }
    }

    pub fn reply(&self, rpc_id: &Value, result: &Value) {
        self.write(&json!({ "jsonrpc": "2.0", "id": rpc_id, "result": result }));
    }

    fn write(&self, message: &impl Serialize) {
        _ = self.outgoing.send(frame::encode(&to_json(message)));
    }

    /// Sends at once. If the runtime refuses the result, it goes on waiting for one.
    pub fn answer_tool(
        &self,
        session_id: &str,
        request_id: &str,
        result: &SdkToolResult,
    ) -> impl Future<Output = Result<()>> + use<> {
        let params = json!({ "sessionId": session_id, "requestId": request_id, "result": result });
        let answer = self.call::<IgnoredAny, _>("session.tools.handlePendingToolCall", &params);
        async move { answer.await.map(drop) }
    }

    pub fn answer_permission(&self, session_id: &str, request_id: &str, decision: &Value) {
        let params =
            json!({ "sessionId": session_id, "requestId": request_id, "result": decision });
        drop(self.call::<Value, _>(
            "session.permissions.handlePendingPermissionRequest",
            &params,
        ));
    }

    /// Answers what nobody is there to decide, so that the runtime never waits for it.
    pub fn refuse(&self, session_id: &str, event: &Event) {
        match event {
            Event::ToolRequested(request) => {
                drop(self.answer_tool(
                    session_id,
                    &request.request_id,
                    &SdkToolResult::failure("The turn has ended, so the tool was not run."),
                ));
            }
            Event::RuntimeRequest(RuntimeRequest::Permission(request)) => {
                self.answer_permission(
                    session_id,
                    &request.request_id,
                    &json!({ "kind": "reject" }),
                );
            }
            Event::RuntimeRequest(RuntimeRequest::Question { rpc_id, .. }) => {
                self.reply(rpc_id, &json!({ "answer": "", "wasFreeform": true }))
            }
            Event::RuntimeRequest(RuntimeRequest::Hook { rpc_id, .. }) => {
                self.reply(rpc_id, &json!({}))
            }
            _ => {}
        }
    }

    pub fn subscribe(&self, session_id: &str) -> Result<Subscription> {
        let mut state = self.state.lock().unwrap();
        state
            .lost
            .clone()
            .map_or_else(|| Ok(state.listeners.subscribe(session_id)), Err)
    }

    /// Serves `log` as the session's log file, until it is called with `None`.
    pub fn offer_log(&self, session_id: &str, log: Option<String>) {
        let offered = &mut self.state.lock().unwrap().offered_logs;
        match log {
            Some(log) => offered.insert(session_id.into(), log),
            None => offered.remove(session_id),
        };
    }

    pub fn forget(&self, session_id: &str) {
        self.state.lock().unwrap().listeners.forget(session_id);
    }

    /// Why the connection has ended, if it has.
    pub fn lost(&self) -> Option<Error> {
        self.state.lock().unwrap().lost.clone()
    }

    /// The runtime and GitHub write error texts that we do not control.
    pub fn redact(&self, text: &str) -> String {
        self.token
            .as_ref()
            .map_or_else(|| text.into(), |token| token.redact(text))
    }

    /// When the runtime last sent anything, if something is waiting for it.
    pub(super) fn awaited_since(&self) -> Option<Instant> {
        let state = self.state.lock().unwrap();
        (!state.calls.is_empty() || state.listeners.any_listening()).then_some(state.last_heard)
    }

    /// Fails every call and ends every subscription. The first cause stands.
    pub(super) fn close(&self, cause: &str) {
        let mut state = self.state.lock().unwrap();
        let message = format!(
            "The Copilot runtime was lost: {}. The next turn starts a new one.",
            self.redact(cause)
        );
        let lost = state
            .lost
            .get_or_insert_with(|| Error::new(Code::RuntimeLost, message))
            .clone();
        state.listeners = Listeners::default();
        for (_, call) in state.calls.drain() {
            _ = call.send(Err(lost.clone()));
        }
    }

    pub(super) fn receive(&self, frame: &[u8]) -> serde_json::Result<()> {
        let message: Envelope = serde_json::from_slice(frame)?;
        let mut state = self.state.lock().unwrap();
        state.last_heard = Instant::now();
        let Some(method) = message.method else {
            if let Some(call) = message.id.and_then(|id| state.calls.remove(&id.as_u64()?)) {
                _ = call.send(match message.error {
                    Some(error) => {
                        Err(Error::new(Code::RuntimeFailed, self.redact(&error.message)))
                    }
                    None => Ok(message.result.map_or("null", |result| result.get()).into()),
                });
            }
            return Ok(());
        };
        let (session_id, raw_event) = message
            .params
            .map(|params| (params.session_id, params.event))
            .unwrap_or_default();
        let event = match (message.id, raw_event) {
            (Some(rpc_id), _) => {
                let log = state.offered_logs.get(&*session_id).map(String::as_str);
                self.accept_request(rpc_id, &method, frame, log)?
            }
            (None, Some(raw)) => {
                state.listeners.touch(&session_id);
                raw.parse()
                    .filter(|_| !state.listeners.is_repeat(&session_id, &raw.id))
            }
            (None, None) => None,
        };
        let unheard = event.and_then(|event| state.listeners.deliver(&session_id, event));
        drop(state);
        if let Some(event) = unheard {
            self.refuse(&session_id, &event);
        }
        Ok(())
    }

    /// Answers the request, or turns it into an event for the turn to answer.
    fn accept_request(
        &self,
        rpc_id: Value,
        method: &str,
        frame: &[u8],
        log: Option<&str>,
    ) -> serde_json::Result<Option<Event>> {
        let request = match method {
            "userInput.request" => params_of(frame)
                .map(|question| RuntimeRequest::Question {
                    rpc_id: rpc_id.clone(),
                    question,
                })
                .ok(),
            "hooks.invoke" => params_of(frame)
                .map(|hook| RuntimeRequest::Hook {
                    rpc_id: rpc_id.clone(),
                    hook,
                })
                .ok(),
            _ => None,
        };
        if request.is_none() {
            match method.strip_prefix("sessionFs.") {
                Some(operation) => self.reply(
                    &rpc_id,
                    &no_disk::answer(operation, &params_of(frame)?, log),
                ),
                None => {
                    let error = json!({ "code": -32601, "message": "Not served" });
                    self.write(&json!({ "jsonrpc": "2.0", "id": rpc_id, "error": error }));
                }
            }
        }
        Ok(request.map(Event::RuntimeRequest))
    }
}

fn params_of<T: DeserializeOwned>(frame: &[u8]) -> serde_json::Result<T> {
    #[derive(Deserialize)]
    struct Holder<T> {
        params: T,
    }
    serde_json::from_slice::<Holder<T>>(frame).map(|holder| holder.params)
}

/// serde's own text quotes values, and some answers hold tokens.
pub(super) fn shape_only(error: &serde_json::Error) -> String {
    format!("{:?} error at byte {}", error.classify(), error.column())
}
