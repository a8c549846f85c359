//! The runtime's output, through the frame decoder and into a turn.
#![no_main]

use std::sync::Arc;

use bytes::BytesMut;
use libfuzzer_sys::fuzz_target;
use openclaw_copilot::{
    runtime::{event::Envelope, frame},
    tools::{SdkToolResult, ToolSet},
    turn::{Action, Message, TurnRules, TurnState},
};
use tokio_util::codec::Decoder;

fuzz_target!(|data: &[u8]| {
    // A mutation seldom keeps a length header true, so each line is framed for it, and the raw bytes follow.
    let lines = String::from_utf8_lossy(data);
    let mut wire: BytesMut = lines.lines().flat_map(frame::encode).collect();
    wire.extend_from_slice(data);

    let tools = r#"[{"name":"a"},{"name":"b","executionMode":"sequential"}]"#;
    let tools = ToolSet::convert(serde_json::from_str(tools).unwrap());
    let mut state = TurnState::new(TurnRules {
        tools: Arc::new(tools),
        caps_output: data.len() % 2 == 0,
        ..TurnRules::default()
    });
    let (mut running, mut runs) = (vec![], 0);
    while let Ok(Some(frame)) = frame::FrameDecoder.decode(&mut wire) {
        match serde_json::from_slice::<Envelope>(&frame)
            .ok()
            .and_then(|message| message.params?.event?.parse())
        {
            Some(event) => state.handle(event),
            // Any other line plays the caller.
            None if frame.starts_with(b"finish") => state.finish(),
            None if frame.starts_with(b"rewind") && state.is_repeatable() => {
                state.begin_try(false, 0, None)
            }
            None => running
                .pop()
                .into_iter()
                .for_each(|run| state.end_tool(run, SdkToolResult::failure("no"))),
        }
        while let Some(run) = state.start_tool() {
            running.push(run);
            runs += 1;
        }
    }
    state.settle();

    let (mut calls, mut results) = (0, 0);
    while let Some(action) = state.next_action() {
        match action {
            Action::Record(Message::Assistant(answer)) => calls += answer.tool_calls.len(),
            Action::Record(Message::ToolResult(_)) => results += 1,
            _ => {}
        }
    }
    assert_eq!(calls, results);
    assert!(runs <= calls, "a tool ran with no call in the transcript");
});
