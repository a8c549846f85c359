use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::{runtime::event::RawEvent, tools::ToolReturn};

fn feed(machine: &mut Machine, kind: &str, data: Value) {
    let json = json!({ "id": random_id(), "type": kind, "data": data }).to_string();
    machine.handle(
        serde_json::from_str::<RawEvent>(&json)
            .unwrap()
            .parse()
            .unwrap(),
    );
}

fn started() -> Machine {
    let tools = ToolSet::convert(
        r#"[{"name":"look"},{"name":"write","executionMode":"sequential"}]"#.into(),
    )
    .unwrap();
    let mut machine = Machine::new(Arc::new(tools), "prompt", false);
    feed(&mut machine, "user.message", json!({}));
    machine
}

fn call_tools(machine: &mut Machine, names: &[&str]) {
    let calls: Vec<Value> = names
        .iter()
        .enumerate()
        .map(|(at, name)| json!({ "toolCallId": at.to_string(), "name": name }))
        .collect();
    feed(
        machine,
        "assistant.message",
        json!({ "toolRequests": calls }),
    );
}

fn request_tool(machine: &mut Machine, at: usize, name: &str) {
    feed(
        machine,
        "external_tool.requested",
        json!({ "requestId": random_id(), "toolCallId": at.to_string(), "toolName": name }),
    );
}

fn output(text: &str) -> ToolOutput {
    ToolOutput::new(
        ToolReturn {
            content: text.into(),
            is_error: false,
            terminate: false,
        },
        100,
    )
}

fn recorded_groups(machine: &mut Machine) -> Vec<usize> {
    let actions = std::iter::from_fn(|| machine.next_action());
    actions
        .filter_map(|action| {
            if let Action::Record(group) = action {
                Some(group.len())
            } else {
                None
            }
        })
        .collect()
}

#[test]
fn an_idle_event_before_the_prompt_belongs_to_the_turn_before() {
    let mut machine = Machine::default();
    feed(&mut machine, "session.idle", json!({}));
    assert_eq!(machine.ending(), None);
}

#[test]
fn one_model_call_in_chunks_is_one_message() {
    let mut machine = started();
    feed(
        &mut machine,
        "assistant.message",
        json!({ "content": "One, ", "chunkIndex": 0, "chunkCount": 2 }),
    );
    feed(
        &mut machine,
        "assistant.message",
        json!({ "content": "two.", "chunkIndex": 1, "chunkCount": 2 }),
    );
    assert_eq!(
        (machine.progress.text.clone(), recorded_groups(&mut machine)),
        ("One, two.".into(), vec![1])
    );
}

#[test]
fn a_steering_message_that_crosses_the_idle_event_keeps_the_turn_open() {
    let mut machine = started();
    machine.steered(
        "marker".into(),
        Message::User {
            id: "steer".into(),
            text: "Also".into(),
        },
    );
    feed(&mut machine, "session.idle", json!({}));
    assert_eq!(machine.ending(), None);
    feed(
        &mut machine,
        "user.message",
        json!({ "clientTurnId": "marker" }),
    );
    feed(&mut machine, "session.idle", json!({}));
    assert_eq!(
        machine.next_action(),
        Some(Action::Acknowledge("steer".into()))
    );
    assert_eq!(machine.ending(), Some(&Ending::Completed));
}

#[test]
fn a_turn_is_sent_again_only_while_no_message_is_complete() {
    let mut machine = started();
    feed(
        &mut machine,
        "assistant.message_delta",
        json!({ "deltaContent": "Half" }),
    );
    assert!(machine.rewind());

    feed(&mut machine, "user.message", json!({}));
    call_tools(&mut machine, &["look"]);
    assert!(!machine.rewind());
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn each_call_runs_at_most_once_and_its_round_is_recorded_whole(
        names in prop::collection::vec(prop::sample::select(vec!["look", "write"]), 1..6),
        steps in prop::collection::vec((any::<bool>(), any::<prop::sample::Index>()), 0..40),
    ) {
        let mut machine = started();
        call_tools(&mut machine, &names);
        let (mut running, mut runs): (Vec<ToolRun>, _) = (vec![], vec![0; names.len()]);
        for (requests, pick) in steps {
            if requests || running.is_empty() {
                let at = pick.index(names.len());
                request_tool(&mut machine, at, names[at]);
            } else {
                let run = running.swap_remove(pick.index(running.len()));
                let completion = json!({ "toolCallId": run.request.tool_call_id, "success": true });
                machine.end_tool(run, output("done"));
                feed(&mut machine, "tool.execution_complete", completion);
            }
            while let Some(run) = machine.start_tool() {
                runs[run.position] += 1;
                running.push(run);
            }
            prop_assert!(running.len() == 1 || running.iter().all(|run| run.request.tool_name == "look"));
        }
        machine.fail(Error::new(Code::Aborted, "stop"));
        machine.settle();
        prop_assert!(runs.iter().all(|&count| count <= 1));
        prop_assert_eq!(machine.progress.tools_started, runs.iter().sum::<usize>());
        prop_assert_eq!(recorded_groups(&mut machine), vec![1 + names.len()]);
    }

    #[test]
    fn whatever_the_retries_and_batches_the_caller_ends_with_the_final_text(
        streams in prop::collection::vec(prop::collection::vec(("[aé😀]{0,3}", any::<bool>()), 0..6), 1..4),
    ) {
        let (mut machine, mut events, mut whole) = (started(), vec![], String::new());
        for stream in streams {
            feed(&mut machine, "assistant.turn_retry", json!({}));
            whole.clear();
            for (delta, delivers) in stream {
                whole += &delta;
                feed(&mut machine, "assistant.message_delta", json!({ "deltaContent": delta }));
                if delivers {
                    events.extend(machine.outbox.take());
                }
            }
        }
        feed(&mut machine, "assistant.message", json!({ "content": whole }));
        let shown = events.into_iter().chain(machine.outbox.take()).fold(String::new(), |shown, event| match event {
            TurnEvent::Text(text) if text.replace => text.delta,
            TurnEvent::Text(text) => shown + &text.delta,
            _ => shown,
        });
        prop_assert_eq!(shown, whole);
    }
}
