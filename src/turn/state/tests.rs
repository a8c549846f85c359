use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::{
    runtime::event::RawEvent,
    tools::{ResultLimit, ToolReturn},
};

fn feed(state: &mut TurnState, kind: &str, data: Value) {
    let json = json!({ "id": random_id(), "type": kind, "data": data }).to_string();
    state.handle(
        serde_json::from_str::<RawEvent>(&json)
            .unwrap()
            .parse()
            .unwrap(),
    );
}

fn started() -> TurnState {
    let tools = r#"[{"name":"look"},{"name":"write","executionMode":"sequential"}]"#;
    let tools = ToolSet::convert(serde_json::from_str(tools).unwrap());
    let mut state = TurnState::new(TurnRules {
        tools: Arc::new(tools),
        ..TurnRules::default()
    });
    feed(&mut state, "user.message", json!({}));
    state
}

fn call_tools(state: &mut TurnState, names: &[&str]) {
    let calls: Vec<Value> = names
        .iter()
        .enumerate()
        .map(|(at, name)| json!({ "toolCallId": at.to_string(), "name": name }))
        .collect();
    feed(state, "assistant.message", json!({ "toolRequests": calls }));
}

fn request_tool(state: &mut TurnState, at: usize, name: &str) {
    feed(
        state,
        "external_tool.requested",
        json!({ "requestId": random_id(), "toolCallId": at.to_string(), "toolName": name }),
    );
}

fn output(text: &str) -> SdkToolResult {
    SdkToolResult::new(
        ToolReturn {
            content: text.into(),
            is_error: false,
            terminate: false,
        },
        ResultLimit::bytes(100),
    )
}

fn recorded(state: &mut TurnState) -> usize {
    let actions = std::iter::from_fn(|| state.next_action());
    actions
        .filter(|action| matches!(action, Action::Record(_)))
        .count()
}

#[test]
fn an_idle_event_before_the_prompt_belongs_to_the_turn_before() {
    let mut state = TurnState::default();
    feed(&mut state, "session.idle", json!({}));
    assert_eq!(state.ending(), None);
}

#[test]
fn one_model_call_in_chunks_is_one_message() {
    let mut state = started();
    feed(
        &mut state,
        "assistant.message",
        json!({ "content": "One, ", "chunkIndex": 0, "chunkCount": 2 }),
    );
    feed(
        &mut state,
        "assistant.message",
        json!({ "content": "two.", "chunkIndex": 1, "chunkCount": 2 }),
    );
    assert_eq!(
        (state.progress.text.clone(), recorded(&mut state)),
        ("One, two.".into(), 1)
    );
}

#[test]
fn a_steering_message_that_crosses_the_idle_event_keeps_the_turn_open() {
    let mut state = started();
    state.steered(
        "marker".into(),
        User {
            id: "steer".into(),
            ..User::default()
        },
    );
    feed(&mut state, "session.idle", json!({}));
    assert_eq!(state.ending(), None);
    feed(
        &mut state,
        "user.message",
        json!({ "clientTurnId": "marker" }),
    );
    feed(&mut state, "session.idle", json!({}));
    assert_eq!(state.progress.messages[0].id(), "steer");
    assert_eq!(state.ending(), Some(&Ending::Completed));
}

#[test]
fn a_turn_is_sent_again_only_while_no_message_is_complete() {
    let mut state = started();
    feed(
        &mut state,
        "assistant.message_delta",
        json!({ "deltaContent": "Half" }),
    );
    assert!(state.is_repeatable());

    feed(&mut state, "user.message", json!({}));
    call_tools(&mut state, &["look"]);
    assert!(!state.is_repeatable());
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn each_call_runs_at_most_once_and_its_round_is_recorded_whole(
        names in prop::collection::vec(prop::sample::select(vec!["look", "write"]), 1..6),
        steps in prop::collection::vec((any::<bool>(), any::<prop::sample::Index>()), 0..40),
    ) {
        let mut state = started();
        call_tools(&mut state, &names);
        let (mut running, mut runs): (Vec<ToolRun>, _) = (vec![], vec![0; names.len()]);
        for (requests, pick) in steps {
            if requests || running.is_empty() {
                let at = pick.index(names.len());
                request_tool(&mut state, at, names[at]);
            } else {
                let run = running.swap_remove(pick.index(running.len()));
                let completion = json!({ "toolCallId": run.request.tool_call_id, "success": true });
                state.end_tool(run, output("done"));
                feed(&mut state, "tool.execution_complete", completion);
            }
            while let Some(run) = state.start_tool() {
                runs[run.position] += 1;
                running.push(run);
            }
            prop_assert!(running.len() == 1 || running.iter().all(|run| run.request.tool_name == "look"));
        }
        state.fail(Error::new(Code::Aborted, "stop"));
        state.settle();
        prop_assert!(runs.iter().all(|&count| count <= 1));
        prop_assert_eq!(state.progress.tools_started, runs.iter().sum::<usize>());
        prop_assert_eq!(recorded(&mut state), 1 + names.len());
    }

    #[test]
    fn whatever_the_retries_and_batches_the_caller_ends_with_the_final_text(
        streams in prop::collection::vec(prop::collection::vec(("[aé😀]{0,3}", any::<bool>()), 0..6), 1..4),
    ) {
        let (mut state, mut events, mut whole) = (started(), vec![], String::new());
        for stream in streams {
            feed(&mut state, "assistant.turn_retry", json!({}));
            whole.clear();
            for (delta, delivers) in stream {
                whole += &delta;
                feed(&mut state, "assistant.message_delta", json!({ "deltaContent": delta }));
                if delivers {
                    events.extend(state.outbox.take());
                }
            }
        }
        feed(&mut state, "assistant.message", json!({ "content": whole }));
        let shown = events.into_iter().chain(state.outbox.take()).fold(String::new(), |shown, event| match event {
            TurnEvent::Text(text) if text.replace => text.delta,
            TurnEvent::Text(text) => shown + &text.delta,
            _ => shown,
        });
        prop_assert_eq!(shown, whole);
    }
}
