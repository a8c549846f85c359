// A scripted reply in each API's own stream format: `replyIn(api, { reasoning, text, call })`.
// `call` is { id, name, args }. Reasoning is signed where the API signs it.

export const SIGNATURE = "c2lnbmVkLXJlYXNvbmluZw==";

export function replyIn(api, reply) {
  if (api === "ollama") return ollama(reply);
  if (api === "anthropic-messages") return anthropic(reply);
  return api === "openai-completions" ? completions(reply) : responses(reply);
}

function events(list, end = "") {
  const named = ({ type }) => (type ? `event: ${type}\n` : "");
  const body = list.map((event) => `${named(event)}data: ${JSON.stringify(event)}\n\n`);
  return { headers: { "content-type": "text/event-stream" }, body: body.join("") + end };
}

/** `extra` are further fields of the message, as some servers add. */
function completions({ reasoning, text, call, extra }) {
  const chunk = (delta, finish_reason = null) => ({
    id: "chatcmpl-1",
    choices: [{ index: 0, delta, finish_reason }],
  });
  const { id, name, args } = call ?? {};
  const wired = {
    index: 0,
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  };
  const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };
  return events(
    [
      chunk({ role: "assistant", reasoning_content: reasoning, ...extra }),
      chunk(call ? { tool_calls: [wired] } : { content: text }),
      { ...chunk({}, call ? "tool_calls" : "stop"), usage },
    ],
    "data: [DONE]\n\n",
  );
}

function responses({ reasoning, text, call }) {
  const summary = [{ type: "summary_text", text: reasoning }];
  const thought = { type: "reasoning", id: "rs_1", summary, encrypted_content: SIGNATURE };
  const item = call
    ? {
        type: "function_call",
        id: "fc_1",
        call_id: call.id,
        name: call.name,
        arguments: JSON.stringify(call.args),
      }
    : {
        type: "message",
        id: "msg_1",
        role: "assistant",
        content: [{ type: "output_text", text, annotations: [] }],
      };
  const output = [...(reasoning ? [thought] : []), { ...item, status: "completed" }];
  const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
  return events([
    { type: "response.created", response: { id: "resp_1", output: [] } },
    ...output.flatMap((each, output_index) => [
      { type: "response.output_item.added", output_index, item: each },
      { type: "response.output_item.done", output_index, item: each },
    ]),
    { type: "response.completed", response: { id: "resp_1", status: "completed", output, usage } },
  ]);
}

function anthropic({ reasoning, text, call }) {
  const thought = [
    { type: "thinking", thinking: "" },
    { type: "thinking_delta", thinking: reasoning },
    { type: "signature_delta", signature: SIGNATURE },
  ];
  const said = call
    ? [
        { type: "tool_use", id: call.id, name: call.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(call.args) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text },
      ];
  const usage = { input_tokens: 100, output_tokens: 10 };
  return events([
    {
      type: "message_start",
      message: { id: "msg_1", type: "message", role: "assistant", content: [], usage },
    },
    ...(reasoning ? [thought, said] : [said]).flatMap(([content_block, ...deltas], index) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ]);
}

/** `end` replaces fields of the last line. */
function ollama({ reasoning, text = "", call, end }) {
  const line = (fields) => ({
    model: "m1",
    message: { role: "assistant", content: "", ...fields },
    done: false,
  });
  const tool_calls = call && [{ id: call.id, function: { name: call.name, arguments: call.args } }];
  const lines = [
    line({ thinking: reasoning }),
    line({ content: text, tool_calls }),
    { ...line(), done: true, done_reason: "stop", prompt_eval_count: 100, eval_count: 10, ...end },
  ];
  const body = lines.map((each) => `${JSON.stringify(each)}\n`).join("");
  return { headers: { "content-type": "application/x-ndjson" }, body };
}
