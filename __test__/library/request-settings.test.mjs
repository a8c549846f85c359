// What a user's endpoint is sent beside the conversation.
import { expect, test } from "vitest";
import { replyIn, SIGNATURE } from "../rig/dialects.mjs";
import { asksForSummary, byokModel, notingTool } from "../rig/fixtures.mjs";
import { GITHUB_TOKEN, githubModel } from "../rig/github.mjs";
import { startLibrary, startSubscription } from "../rig/library.mjs";
import { refusalOf, startProxy } from "../rig/proxy.mjs";

const CALL = { id: "call1", name: "weather", args: {} };
const PRIVATE = { provider: { data_collection: "deny" } };

test.for([
  ["openai-completions", "gemini-3-pro-preview", ["messages", "stream_options"]],
  ["openai-completions", "gpt-4.1", ["messages", "stream_options"]],
  ["openai-responses", "gpt-5.4", ["include", "input", "instructions", "store"]],
  ["anthropic-messages", "claude-opus-4-7", ["max_tokens", "messages", "system"]],
])(
  "on %s, %s gets none of the runtime's defaults, and its signed reasoning back",
  async ([api, id, fields]) => {
    const { model, turn } = await startLibrary();
    const extra = { channel: "analysis", reasoning_details: [{ data: SIGNATURE }] };
    model.enqueue(
      replyIn(api, { reasoning: "Hm.", call: CALL, extra }),
      replyIn(api, { text: "Sun." }),
    );
    const parameters = { type: "object", properties: { days: { type: "integer", minimum: 1 } } };
    const tools = [notingTool("weather", undefined, { parameters })];
    await turn("Weather?", { model: byokModel(model, { api, id, reasoning: true }), tools });

    const { body, raw } = model.requests[1];
    expect(Object.keys(body).toSorted()).toEqual(
      [...fields, "model", "stream", "tools"].toSorted(),
    );
    expect(raw).toContain(SIGNATURE);
    expect(raw).toContain(JSON.stringify(parameters));
    expect(raw).not.toContain("analysis");
  },
);

test("Claude under an alias gets cache marks", async () => {
  const { model, turn } = await startLibrary();
  const api = "anthropic-messages";
  model.enqueue(replyIn(api, { text: "Hello." }));
  await turn("Hi", { model: byokModel(model, { api, id: "house-model" }) });
  const { system, messages } = model.requests[0].body;
  const marked = [{ cache_control: { type: "ephemeral" } }];
  expect([system, messages[0].content]).toMatchObject([marked, marked]);
});

test("Claude's thinking budget follows the effort, and stays under the output limit", async () => {
  const { model, turn } = await startLibrary();
  const api = "anthropic-messages";
  model.respondWith(replyIn(api, { text: "Hello." }));
  const claude = byokModel(model, { api, id: "claude-haiku-4-5", maxTokens: 32_000 });
  for (const [reasoningEffort, max_tokens] of [
    ["low", 32_000],
    ["high", 32_000],
    ["high", 4000],
    ["high", 500],
  ]) {
    await turn("Hi", { model: claude, reasoningEffort, requestSettings: { body: { max_tokens } } });
  }
  expect(model.requests.map(({ body }) => body.thinking?.budget_tokens)).toEqual([
    2048,
    16_384,
    2976,
    undefined,
  ]);
});

test("an attached session takes new settings at each turn", async () => {
  const { model, turn } = await startLibrary();
  model.respondWith("Fine.");
  await turn("One", { requestSettings: { body: { temperature: 0.2, seed: 1 } } });
  const { session } = await turn("Two", { requestSettings: { body: { temperature: 0.9 } } });
  expect(session).toBe("attached");
  expect(model.requests.map(({ body }) => [body.temperature, body.seed])).toEqual([
    [0.2, 1],
    [0.9, undefined],
  ]);
});

test("a summary keeps the privacy flag, and has no stop, format or small limit of the turn's", async () => {
  const { model, pool, request, turn } = await startLibrary();
  model.respondWith("Fine.");
  const body = { ...PRIVATE, stop: ["."], response_format: { type: "json_object" }, max_tokens: 5 };
  const settings = { requestSettings: { body }, model: byokModel(model, { maxTokens: 4000 }) };
  for (const prompt of ["One", "Two"]) await turn(prompt, settings);
  await pool.compact({ ...request, ...settings });

  expect(model.requests[0].body).toMatchObject(body);
  const { stop, response_format, ...summary } = model.requests.find(asksForSummary).body;
  expect([stop, response_format]).toEqual([undefined, undefined]);
  expect(summary).toMatchObject({ ...PRIVATE, max_tokens: 4000 });
});

test.for([
  [{ body: { messages: [] } }, "`messages`"],
  [{ temperature: 0 }, "`requestSettings.temperature`: expected one of `body`"],
])("the settings %j are refused", async ([requestSettings, cause]) => {
  const { turn } = await startLibrary();
  await expect(turn("Hi", { requestSettings })).rejects.toMatchObject({
    code: "COPILOT_INVALID_INPUT",
    message: expect.stringContaining(cause),
  });
});

test("a proxy applies its settings, and refuses a body that is not JSON", async () => {
  const { model, post } = await startProxy({}, { requestSettings: { body: PRIVATE } });
  model.enqueue("Hello.");
  await (await post({ body: '{"messages":[],"temperature":1}' })).text();
  expect(await refusalOf(post({ body: '{"messages":[' }))).toContain("is not valid JSON");
  expect(model.requests.map(({ body }) => body)).toEqual([{ messages: [], ...PRIVATE }]);
});

test("a subscription model gets the nearest effort that GitHub lists for it", async () => {
  const { github, model, turn } = await startSubscription({ GH_TOKEN: GITHUB_TOKEN });
  github.models = [
    githubModel("gpt-5.4", 100_000, ["none", "low", "medium", "high", "xhigh"]),
    githubModel("narrow", 100_000),
  ];
  model.respondWith("Fine.");
  for (const id of ["gpt-5.4", "narrow"]) {
    for (const thinkLevel of ["off", "max", "minimal"]) await turn("Go", { model: id, thinkLevel });
  }
  const efforts = model.requests.map(({ body }) => body.reasoning_effort);
  // The runtime spells `none` as no effort. Left alone, it would send `medium`.
  expect(efforts).toEqual([undefined, "xhigh", "low", "low", "high", "low"]);
});
