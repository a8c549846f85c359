//! Whole turns through `run` and `conversation`, on virtual time.

mod fake_runtime;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::{FutureExt, future::ready};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, from_value, json};
use tempfile::TempDir;
use tokio::{task::JoinHandle, time::sleep};

use self::fake_runtime::{FakeRuntime, Step};
use super::*;
use crate::{
    api::{Outcome, Pending, Remote, SessionOrigin, TurnResult},
    error::Code,
    pool::Pool,
};

/// Notes each tool run. `slow` never returns.
#[derive(Default)]
struct Caller(Mutex<Vec<String>>);

impl Remote for Caller {
    fn call<T: DeserializeOwned + 'static>(
        &self,
        name: &str,
        arguments: &impl Serialize,
    ) -> Pending<T> {
        let mut answer = Value::Null;
        if name == "runTool" {
            let tool = TOOLS[json!(arguments)[0].as_u64().unwrap() as usize];
            self.0.lock().unwrap().push(tool.into());
            if tool == "slow" {
                return std::future::pending().boxed();
            }
            answer = json!({ "content": "paid", "isError": false, "terminate": false });
        }
        ready(answer)
            .map(|answer| Ok(from_value(answer).unwrap()))
            .boxed()
    }
}

const TOOLS: [&str; 2] = ["pay", "slow"];

struct Rig {
    runtime: FakeRuntime,
    caller: Arc<Caller>,
    runner: Runner,
    home: TempDir,
}

impl Rig {
    fn new(script: impl IntoIterator<Item = Step>) -> Self {
        let runtime = FakeRuntime::new(script);
        let caller = Arc::new(Caller::default());
        let pool = Pool::new(Default::default(), caller.clone(), runtime.launcher());
        Self {
            runtime,
            caller,
            runner: Runner::new(pool),
            home: tempfile::tempdir().unwrap(),
        }
    }

    fn request<T: DeserializeOwned>(&self) -> T {
        let process = json!({ "env": {}, "homeDir": "/", "cwd": "/" });
        let request = json!({ "model": "auto", "sessionId": "chat", "copilotHome": self.home.path(), "process": process });
        from_value(request).unwrap()
    }

    fn start(&self, prompt: &str) -> (JoinHandle<Outcome<TurnResult>>, Arc<Control>) {
        let (runner, request) = (self.runner.clone(), self.request());
        let input = from_value(json!({ "prompt": prompt })).unwrap();
        let tools = from_value(json!(TOOLS.map(|name| json!({ "name": name })))).unwrap();
        let callbacks = Callbacks {
            turn: self.caller.clone(),
            transcript: None,
        };
        let control = Arc::new(Control::default());
        let own = control.clone();
        let turn = async move { runner.run_turn(request, input, tools, callbacks, own).await };
        (tokio::spawn(turn), control)
    }

    async fn turn(&self, prompt: &str) -> Outcome<TurnResult> {
        self.start(prompt).0.await.unwrap()
    }

    fn tool_runs(&self) -> Vec<String> {
        self.caller.0.lock().unwrap().clone()
    }
}

/// Virtual time moves only once every task is waiting.
async fn until_all_wait() {
    sleep(Duration::from_secs(1)).await;
}

#[tokio::test(start_paused = true)]
async fn a_turn_runs_its_tool_once_and_the_next_finds_the_session_attached() {
    let rig = Rig::new([Step::Call("pay"), Step::Say("Paid."), Step::Say("Hello.")]);
    let first = rig.turn("Pay").await.unwrap();
    assert_eq!(
        (&*first.progress.text, first.progress.messages.len()),
        ("Paid.", 3)
    );
    assert_eq!(
        (first.session, first.unwritten),
        (SessionOrigin::Created, 0)
    );

    assert_eq!(
        rig.turn("Hi").await.unwrap().session,
        SessionOrigin::Attached
    );
    assert_eq!(rig.tool_runs(), ["pay"]);
    assert_eq!(rig.runtime.count("session.create"), 1);
}

#[tokio::test(start_paused = true)]
async fn a_turn_whose_runtime_dies_is_sent_again_with_the_history() {
    let rig = Rig::new([Step::Say("Noted."), Step::Die, Step::Say("4711")]);
    rig.turn("The code is 4711").await.unwrap();
    let second = rig.turn("Which code?").await.unwrap();
    assert_eq!(
        (&*second.progress.text, second.session),
        ("4711", SessionOrigin::Rebuilt)
    );
    assert_eq!(rig.runtime.count("connect"), 2);
    let seen = rig.runtime.last_context();
    assert_eq!(
        [
            seen.matches("code is 4711").count(),
            seen.matches("Which code?").count()
        ],
        [1, 1]
    );
}

#[tokio::test(start_paused = true)]
async fn a_turn_is_not_sent_again_once_a_tool_has_run() {
    let rig = Rig::new([Step::Call("pay"), Step::Die, Step::Say("unreached")]);
    assert_eq!(
        rig.turn("Pay").await.unwrap_err().error.code,
        Code::RuntimeLost
    );
    assert_eq!(
        (rig.tool_runs().len(), rig.runtime.count("session.send")),
        (1, 1)
    );
}

#[tokio::test(start_paused = true)]
async fn a_runtime_that_keeps_dying_gets_three_tries() {
    let rig = Rig::new([Step::Die, Step::Die, Step::Die, Step::Say("unreached")]);
    assert_eq!(
        rig.turn("Go").await.unwrap_err().error.code,
        Code::RuntimeLost
    );
    assert_eq!(rig.runtime.count("connect"), 3);
}

#[tokio::test(start_paused = true)]
async fn an_aborted_tool_is_shown_to_the_next_turn_as_possibly_done() {
    let rig = Rig::new([Step::Call("slow"), Step::Say("Sorry.")]);
    let (turn, control) = rig.start("Go");
    until_all_wait().await;
    control.cancel.cancel();
    let failure = turn.await.unwrap().unwrap_err();
    assert_eq!(
        (failure.error.code, failure.partial.is_some()),
        (Code::Aborted, true)
    );
    assert_eq!(rig.runtime.count("session.abort"), 1);

    assert_eq!(
        rig.turn("Well?").await.unwrap().session,
        SessionOrigin::Rebuilt
    );
    assert!(rig.runtime.last_context().contains("may have taken effect"));
    assert_eq!(rig.tool_runs(), ["slow"]);
}

#[tokio::test(start_paused = true)]
async fn a_silent_model_stalls_the_turn_at_the_inactivity_limit() {
    let rig = Rig::new([Step::Hang]);
    let began = tokio::time::Instant::now();
    assert_eq!(rig.turn("Go").await.unwrap_err().error.code, Code::Stalled);
    assert_eq!(began.elapsed().as_secs(), 300);
}

#[tokio::test(start_paused = true)]
async fn a_reset_stops_the_running_turn_and_forgets_the_conversation() {
    let rig = Rig::new([Step::Say("Noted."), Step::Hang, Step::Say("Hello.")]);
    rig.turn("The code is 4711").await.unwrap();
    let (turn, _) = rig.start("Go on");
    until_all_wait().await;
    let reset = rig.runner.prepare_reset(&rig.request()).unwrap();
    reset.commit().unwrap();
    reset.release().await;
    assert_eq!(turn.await.unwrap().unwrap_err().error.code, Code::Aborted);

    assert_eq!(
        rig.turn("Hi").await.unwrap().session,
        SessionOrigin::Created
    );
    assert_eq!(rig.runtime.last_context(), "Hi");
}

#[tokio::test(start_paused = true)]
async fn a_reset_that_is_rolled_back_keeps_the_session() {
    let rig = Rig::new([Step::Say("Noted."), Step::Say("4711")]);
    rig.turn("The code is 4711").await.unwrap();
    let reset = rig.runner.prepare_reset(&rig.request()).unwrap();
    reset.commit().unwrap();
    reset.rollback().unwrap();
    reset.release().await;
    assert_eq!(
        rig.turn("Which code?").await.unwrap().session,
        SessionOrigin::Attached
    );
}

#[tokio::test(start_paused = true)]
async fn an_idle_session_and_its_runtime_are_evicted() {
    let rig = Rig::new([Step::Say("Noted.")]);
    rig.turn("Hi").await.unwrap();
    let counts = || {
        let stats = rig.runner.pool.stats();
        (stats.attached_sessions, stats.runtimes.len())
    };
    sleep(Duration::from_secs(299)).await;
    assert_eq!(counts(), (1, 1));
    sleep(Duration::from_secs(5)).await;
    assert_eq!(counts(), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn a_runtime_is_replaced_after_a_thousand_turns_and_the_chat_goes_on() {
    let rig = Rig::new((0..3).map(|_| Step::Say("Noted.")));
    rig.turn("The code is 4711").await.unwrap();
    let call: crate::api::FromCaller<crate::api::ModelAccess> = rig.request();
    let spec = super::plan::session_spec(call.request, None, call.process).unwrap();
    let runtime = rig
        .runner
        .pool
        .acquire(&spec.runtime)
        .await
        .unwrap()
        .runtime;
    runtime
        .tries
        .store(999, std::sync::atomic::Ordering::Relaxed);
    rig.turn("Hi").await.unwrap();
    assert_eq!(rig.runtime.count("connect"), 1);
    rig.turn("Which code?").await.unwrap();
    assert_eq!(rig.runtime.count("connect"), 2);
    until_all_wait().await;
    assert!(runtime.lost().is_some());
    assert!(rig.runtime.last_context().contains("4711"));
}

#[tokio::test(start_paused = true)]
async fn a_refused_tool_result_or_a_log_that_cannot_be_written_ends_the_turn_at_once() {
    for (script, cause) in [
        (vec![Step::Call("pay"), Step::Refuse], "Refused"),
        (vec![Step::FailToLog], "free space"),
    ] {
        let began = tokio::time::Instant::now();
        let error = Rig::new(script).turn("Go").await.unwrap_err().error;
        assert!(error.message.contains(cause), "{error}");
        assert_eq!(began.elapsed().as_secs(), 0);
    }
}
