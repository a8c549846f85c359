//! The runtime's output, through the frame decoder and into a turn.
#![no_main]

use std::sync::Arc;

use bytes::BytesMut;
use libfuzzer_sys::fuzz_target;
use openclaw_copilot::{
    runtime::{event::Envelope, frame},
    tools::{SdkToolResult, ToolSet},
    turn::{Action, Message, TurnState},
};
use tokio_util::codec::Decoder;

fuzz_target!(|data: &[u8]| {
    // A mutation seldom keeps a length header true, so each line is framed for it, and the raw bytes follow.
    let lines = String::from_utf8_lossy(data);
    let mut wire: BytesMut = lines.lines().flat_map(frame::encode).collect();
    wire.extend_from_slice(data);

    let tools = r#"[{"name":"a"},{"name":"b","executionMode":"sequential"}]"#;
    let tools = ToolSet::convert(serde_json::from_str(tools).unwrap());
    let mut state = TurnState::new(Arc::new(tools), "prompt", true);
    let (mut running, mut runs) = (vec![], 0);
    while let Ok(Some(frame)) = frame::FrameDecoder.decode(&mut wire) {
        match serde_json::from_slice::<Envelope>(&frame)
            .ok()
            .and_then(|message| message.params?.event?.parse())
        {
            Some(event) => state.handle(event),
            // Any other line plays the caller.
            None if frame.starts_with(b"finish") => state.finish(),
            None if frame.starts_with(b"rewind") => drop(state.rewind()),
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

    let mut calls = 0;
    while let Some(action) = state.next_action() {
        if let Action::Record(group) = action
            && let [Message::Assistant(assistant), results @ ..] = &group[..]
        {
            assert_eq!(assistant.tool_calls.len(), results.len());
            calls += results.len();
        }
    }
    assert!(runs <= calls, "a tool ran with no call in the transcript");
});
