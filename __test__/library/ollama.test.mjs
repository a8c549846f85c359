// Ollama's own API, on the real runtime. `npm run real-servers` has the real Ollama.
import { expect, test } from "vitest";
import { BYOK_KEY } from "../rig/config.mjs";
import { replyIn } from "../rig/dialects.mjs";
import { byokModel, notingTool } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";
import { startProxy } from "../rig/proxy.mjs";
import { PIXEL } from "../rig/witness/tools.mjs";

const reply = (fields) => replyIn("ollama", fields);
const CALL = { name: "weather", args: { city: "Oslo" } };

async function startOllama(fields) {
  const library = await startLibrary();
  library.request.model = byokModel(library.model, { api: "ollama", ...fields });
  return library;
}

test("a turn has its image, thinking, tool call, options and usage", async () => {
  const { model, turn } = await startOllama({ maxTokens: 500 });
  model.enqueue(reply({ reasoning: "Hm.", call: CALL }), reply({ text: "Sun." }));
  const weather = notingTool("weather");
  const deltas = [];
  const result = await turn("Weather here?", {
    images: [{ data: PIXEL, mimeType: "image/png" }],
    tools: [weather],
    reasoningEffort: "high",
    requestSettings: { body: { options: { num_ctx: 8192 } } },
    onEvent: ({ type, delta }) => void (delta && deltas.push([type, delta])),
  });

  expect(deltas).toEqual([
    ["reasoning", "Hm."],
    ["text", "Sun."],
  ]);
  expect(result.usage).toMatchObject({ input: 200, output: 20 });
  expect(weather.calls).toEqual([CALL.args]);
  const { path, body } = model.requests[1];
  const id = body.messages[2].tool_calls[0].id;
  expect(path).toBe("/api/chat");
  expect(body).toEqual({
    model: "m1",
    messages: [
      { role: "system", content: "You are a helpful assistant." },
      { role: "user", content: expect.stringContaining("Weather here?"), images: [PIXEL] },
      {
        role: "assistant",
        content: "",
        thinking: "Hm.",
        tool_calls: [{ id, function: { name: "weather", arguments: CALL.args } }],
      },
      { role: "tool", content: "weather ran", tool_call_id: id, tool_name: "weather" },
    ],
    tools: [{ type: "function", function: expect.objectContaining({ name: "weather" }) }],
    stream: true,
    think: "high",
    options: { num_ctx: 8192, num_predict: 500 },
    truncate: false,
    shift: false,
  });
});

test("a tool call in a reply that was cut does not run", async () => {
  const { model, turn } = await startOllama({ maxTokens: 5 });
  model.respondWith(reply({ text: "Let me", call: CALL, end: { done_reason: "length" } }));
  const weather = notingTool("weather");
  expect((await turn("Weather?", { tools: [weather] })).text).toBe("Let me");
  expect(weather.calls).toEqual([]);
});

const HALF = `${reply({ text: "Half" }).body.split("\n")[1]}\n`;

test.for([
  [
    "a prompt that is too long",
    { status: 400, body: { error: "the input length exceeds the context length" } },
    "CONTEXT_OVERFLOW",
  ],
  ["a stream without its end", { body: HALF }, "PROVIDER_UNAVAILABLE"],
  [
    "an error in the stream",
    { body: `${HALF}{"error":"runner stopped for ${BYOK_KEY}"}\n` },
    "PROVIDER_UNAVAILABLE",
  ],
  ["a web page", { body: `<html>${BYOK_KEY}</html>` }, "PROVIDER_UNAVAILABLE"],
])("%s is an error, and no answer", async ([, failure, code]) => {
  const { model, turn } = await startOllama();
  model.respondWith(failure);
  const error = await turn("Hi", { callerRetries: true }).catch((thrown) => thrown);
  expect(error.code).toBe(`COPILOT_${code}`);
  expect(error.message).not.toContain(BYOK_KEY);
});

test("a session that does not stream gets one completion", async () => {
  const { model, post } = await startProxy({ api: "ollama" });
  model.enqueue({
    body: { message: { content: "Hello." }, done: true, prompt_eval_count: 3, eval_count: 2 },
  });
  const response = await post({
    body: '{"model":"m1","messages":[{"role":"user","content":"Hi"}]}',
  });
  expect(await response.json()).toMatchObject({
    choices: [{ message: { content: "Hello." }, finish_reason: "stop" }],
    usage: { total_tokens: 5 },
  });
  expect(model.requests[0].body.stream).toBe(false);
});
