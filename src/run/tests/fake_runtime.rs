//! A scripted runtime at the other end of an in-memory pipe.

use std::{
    collections::{HashMap, VecDeque},
    fs,
    path::Path,
    sync::{Arc, Mutex},
};

use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::io::{AsyncWriteExt, DuplexStream, duplex, split};
use tokio_util::codec::FramedRead;

use crate::{
    pool::Launcher,
    runtime::{
        Link,
        frame::{FrameDecoder, encode},
    },
    text::random_id,
};

/// What happens at one model call.
pub enum Step {
    Say(&'static str),
    Call(&'static str),
    Hang,
    /// Answers the call that led here with an error.
    Refuse,
    /// As on a full disk: no idle event follows.
    FailToLog,
    Die,
}

#[derive(Clone)]
pub struct FakeRuntime(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    script: VecDeque<Step>,
    methods: Vec<String>,
    /// All that each session's model has been sent.
    contexts: HashMap<String, String>,
    last_session: String,
}

impl FakeRuntime {
    pub fn new(script: impl IntoIterator<Item = Step>) -> Self {
        Self(Arc::new(Mutex::new(State {
            script: script.into_iter().collect(),
            ..State::default()
        })))
    }

    pub fn launcher(&self) -> Launcher {
        let runtime = self.clone();
        Box::new(move |_| {
            let (ours, theirs) = duplex(1 << 16);
            tokio::spawn(runtime.clone().serve(theirs));
            let (output, input) = split(ours);
            Ok(Link {
                executable: "fake".into(),
                input: Box::new(input),
                output: Box::new(output),
                child: None,
            })
        })
    }

    pub fn count(&self, method: &str) -> usize {
        self.0
            .lock()
            .unwrap()
            .methods
            .iter()
            .filter(|called| *called == method)
            .count()
    }

    pub fn last_context(&self) -> String {
        let state = self.0.lock().unwrap();
        state.contexts[&state.last_session].clone()
    }

    async fn serve(self, pipe: DuplexStream) -> Option<()> {
        let (input, mut output) = split(pipe);
        let mut frames = FramedRead::new(input, FrameDecoder);
        loop {
            let call: Value = serde_json::from_slice(&frames.next().await?.ok()?).unwrap();
            let events = self
                .0
                .lock()
                .unwrap()
                .handle(call["method"].as_str().unwrap(), &call["params"]);
            let is_dying = events.last().is_some_and(|(kind, _)| *kind == "die");
            let answer = match events.first() {
                Some(("refuse", _)) => {
                    json!({ "id": call["id"], "error": { "message": "Refused" } })
                }
                _ => json!({ "id": call["id"], "result": { "protocolVersion": 3 } }),
            };
            let notify = |(kind, data)| {
                let event = json!({ "id": random_id(), "type": kind, "data": data });
                json!({ "method": "session.event", "params": { "sessionId": call["params"]["sessionId"], "event": event } })
            };
            for message in [answer].into_iter().chain(events.into_iter().map(notify)) {
                output.write_all(&encode(&message.to_string())).await.ok()?;
            }
            if is_dying {
                return None;
            }
        }
    }
}

impl State {
    fn handle(&mut self, method: &str, params: &Value) -> Vec<(&'static str, Value)> {
        self.methods.push(method.into());
        let mut events = match method {
            "session.send" => {
                self.last_session = params["sessionId"].as_str().unwrap().into();
                *self.contexts.entry(self.last_session.clone()).or_default() +=
                    params["prompt"].as_str().unwrap();
                vec![("user.message", json!({}))]
            }
            "session.resume" => {
                let id = params["sessionId"].as_str().unwrap();
                let folder = Path::new(params["configDir"].as_str().unwrap()).join("session-state");
                let log = fs::read_to_string(folder.join(id).join("events.jsonl")).unwrap();
                self.contexts.insert(id.into(), log);
                return vec![];
            }
            "session.tools.handlePendingToolCall" => {
                vec![(
                    "tool.execution_complete",
                    json!({ "toolCallId": params["requestId"], "success": true }),
                )]
            }
            _ => return vec![],
        };
        match self.script.pop_front().expect("a step for each model call") {
            Step::Say(text) => events.extend([
                ("assistant.message", json!({ "content": text })),
                ("session.idle", json!({})),
            ]),
            Step::Call(name) => {
                let id = random_id();
                events.extend([
                    (
                        "assistant.message",
                        json!({ "toolRequests": [{ "toolCallId": id, "name": name }] }),
                    ),
                    (
                        "external_tool.requested",
                        json!({ "requestId": id, "toolCallId": id, "toolName": name }),
                    ),
                ]);
            }
            Step::Hang => {}
            Step::Refuse => events = vec![("refuse", json!({}))],
            Step::FailToLog => {
                let failure =
                    json!({ "errorType": "query", "message": "Failed to persist session events" });
                events = vec![("session.error", failure)];
            }
            Step::Die => events.push(("die", json!({}))),
        }
        events
    }
}
