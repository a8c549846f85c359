// A sloppy model's calls, in each API's own stream, through the proxy and the real runtime.
import { expect, test } from "vitest";
import { byokModel, notingTool } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";

const events = (list) => ({
  headers: { "content-type": "text/event-stream" },
  body: list.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""),
});

const STREAMS = {
  "openai-completions": (toolCalls, isCut) => ({
    toolCalls,
    finishReason: isCut ? "length" : undefined,
  }),
  "openai-responses"(calls, isCut) {
    const output = calls.map(({ id, name, args }, at) => {
      return { type: "function_call", id: `fc_${at}`, call_id: id, name, arguments: args };
    });
    const status = isCut ? "incomplete" : "completed";
    const incomplete_details = isCut ? { reason: "max_output_tokens" } : null;
    return events([
      { type: "response.created", response: { id: "r", status: "in_progress", output: [] } },
      ...output.flatMap((item, output_index) => [
        { type: "response.output_item.added", output_index, item: { ...item, arguments: "" } },
        { type: "response.function_call_arguments.delta", output_index, delta: item.arguments },
        { type: "response.output_item.done", output_index, item },
      ]),
      { type: `response.${status}`, response: { id: "r", status, incomplete_details, output } },
    ]);
  },
  "anthropic-messages"(calls, isCut) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = { id: "m", type: "message", role: "assistant", model: "m", content: [], usage };
    const stop_reason = isCut ? "max_tokens" : "tool_use";
    return events([
      { type: "message_start", message },
      ...calls.flatMap(({ id, name, args }, index) => [
        {
          type: "content_block_start",
          index,
          content_block: { type: "tool_use", id, name, input: {} },
        },
        ...args.split("").map((partial_json) => {
          return {
            type: "content_block_delta",
            index,
            delta: { type: "input_json_delta", partial_json },
          };
        }),
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ]);
  },
};

/** The arguments with which `note` ran. The turn ends at the refusal that follows `reply`. */
async function ranFor(api, reply) {
  const { model, turn } = await startLibrary();
  const note = notingTool("note");
  model.enqueue(reply, { status: 400 });
  const ended = turn("Go", { model: byokModel(model, { api }), tools: [note] });
  await expect(ended).rejects.toMatchObject({ status: 400 });
  return note.calls;
}

test.for(Object.keys(STREAMS))("%s: names, ids and arguments are repaired", async (api) => {
  const calls = [
    { id: "a", name: "functions.Note", args: '{"n":1}' },
    { id: "functions.note:1", name: "", args: '{"n":2}' },
    { id: "", name: "note", args: 'functions.note:2 {"n":3};' },
    { id: "b", name: "note", args: '{“n”:"4\n\\d"}' },
    { id: "c", name: "functions.other", args: '{"n":5}' },
  ];
  const ran = await ranFor(api, STREAMS[api](calls));
  expect(ran).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }, { n: "4\n\\d" }]);
});

test.for(Object.keys(STREAMS))(
  "%s: a repaired call does not run at an output limit",
  async (api) => {
    const calls = [{ id: "a", name: "Note", args: '{"n":1};' }];
    expect(await ranFor(api, STREAMS[api](calls, true))).toEqual([]);
  },
);

test("a call runs though it has no type, and its arguments are an object and not text", async () => {
  const call = { index: 0, id: "a", function: { name: "note", arguments: { n: 1 } } };
  const choices = [{ index: 0, delta: { tool_calls: [call] }, finish_reason: "tool_calls" }];
  const reply = { ...events([]), body: `data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n` };
  expect(await ranFor("openai-completions", reply)).toEqual([{ n: 1 }]);
});

test("calls with no id and one index stay apart, and a repeated name starts none", async () => {
  const { model, turn } = await startLibrary();
  const pieces = [
    ["note", '{"n":1}'],
    ["note", ""],
    ["note", '{"n":2}'],
    ["other", ""],
  ];
  const choices = [
    ...pieces.map(([name, args]) => ({
      delta: { tool_calls: [{ index: 0, function: { name, arguments: args } }] },
    })),
    { delta: {}, finish_reason: "tool_calls" },
  ];
  const body = choices.map(
    (choice) => `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`,
  );
  model.enqueue({ headers: { "content-type": "text/event-stream" }, body: body.join("") }, "Done.");
  const tools = [notingTool("note"), notingTool("other")];
  await turn("Go", { tools });
  expect(tools.map(({ calls }) => calls)).toEqual([[{ n: 1 }, { n: 2 }], [{}]]);
});

test("a call that is slowly written as text is no silence", async () => {
  const { model, turn } = await startLibrary();
  const text = ["<function=note><parameter=a>", ...Array(30).fill("x"), "</parameter></function>"];
  model.enqueue({ text, delayMs: 100 }, "Done.");
  const note = notingTool("note");
  await turn("Go", { tools: [note], inactivityTimeoutMs: 2000 });
  expect(note.calls).toEqual([{ a: "x".repeat(30) }]);
});
