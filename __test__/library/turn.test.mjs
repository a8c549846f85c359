import { AsyncLocalStorage } from "node:async_hooks";
import { mkdir, writeFile } from "node:fs/promises";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { byokModel, callsTo, notingTool } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";
import { scratchDir } from "../rig/scratch.mjs";
import { gate, until } from "../rig/wait.mjs";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

test("text and reasoning stream before the model has finished, and events keep their order", async () => {
  const { model, turn } = await startLibrary();
  const heard = gate();
  model.enqueue(
    { reasoning: "Hmm.", text: ["Looking", heard, " it up."], ...callsTo("lookup") },
    "Found.",
  );
  const seen = [];
  const result = await turn("Find it", {
    tools: [notingTool("lookup", () => (seen.push("execute"), "42"))],
    onEvent(event) {
      seen.push(event.delta ?? event.message?.role ?? event.type);
      if (event.delta === "Looking") heard.open();
    },
  });
  expect(seen).toEqual([
    "started",
    "modelCallStarted",
    "Hmm.",
    "Looking",
    " it up.",
    "usage",
    "assistant",
    "execute",
    "toolResult",
    "modelCallStarted",
    "Found.",
    "usage",
    "assistant",
  ]);
  expect(result).toMatchObject({
    text: "Found.",
    session: "created",
    toolsStarted: 1,
    messages: [
      { role: "assistant", text: "Looking it up.", reasoning: "Hmm.", stopReason: "toolUse" },
      { role: "toolResult", toolName: "lookup", text: "42", isError: false },
      { role: "assistant", text: "Found.", stopReason: "stop" },
    ],
  });
});

test("usage covers every model call, with cached input counted once", async () => {
  const { model, turn } = await startLibrary();
  const usage = {
    prompt_tokens: 100,
    completion_tokens: 7,
    prompt_tokens_details: { cached_tokens: 40 },
  };
  model.enqueue({ ...callsTo("lookup"), usage }, { text: "Done.", usage });
  const result = await turn("Go", { tools: [notingTool("lookup")] });
  expect(result.usage).toEqual({
    input: 120,
    cacheRead: 80,
    cacheWrite: 0,
    output: 14,
    total: 214,
  });
});

test("an attached session takes new tools, a new system message and a new effort in place", async () => {
  const { model, turn } = await startLibrary();
  model.respondWith("Yes.");
  await turn("One", {
    systemMessage: "Be brief.",
    tools: [notingTool("first")],
    thinkLevel: "high",
  });
  const second = await turn("Two", {
    systemMessage: "Be kind.",
    tools: [notingTool("second")],
    thinkLevel: "off",
  });
  expect(second.session).toBe("attached");
  expect(
    model.requests.map((request) => [
      request.systemPrompt,
      request.toolNames,
      request.body.reasoning_effort,
    ]),
  ).toEqual([
    ["Be brief.", ["first"], "high"],
    ["Be kind.", ["second"], undefined],
  ]);
});

test("a model without reasoning is sent no reasoning setting", async () => {
  const { model, turn } = await startLibrary();
  model.enqueue("Yes.");
  await turn("One", { model: byokModel(model, { reasoning: false }), reasoningEffort: "high" });
  expect(Object.keys(model.requests[0].body).sort()).toEqual([
    "messages",
    "model",
    "stream",
    "stream_options",
  ]);
});

test("images in the prompt and in a tool's result reach the model", async () => {
  const { model, turn } = await startLibrary();
  model.enqueue(callsTo("camera"), "Two pictures.");
  const image = { data: PNG, mimeType: "image/png" };
  await turn("Look", {
    images: [image],
    tools: [notingTool("camera", () => ({ content: [{ type: "image", ...image }] }))],
  });
  expect(model.requests.map(({ raw }) => raw.split(PNG).length - 1)).toEqual([1, 2]);
});

test("callbacks run in the async context of their own turn", async () => {
  const { model, turn } = await startLibrary();
  const storage = new AsyncLocalStorage();
  const tools = [notingTool("whoami", () => storage.getStore())];
  model.enqueue(callsTo("whoami"), "One.", callsTo("whoami"), "Two.");
  await storage.run("first", () => turn("One", { tools }));
  await storage.run("second", () => turn("Two", { tools }));
  expect(model.requests.at(-1).toolResults).toEqual(["first", "second"]);
});

test("an empty answer is a result, not an error", async () => {
  const { model, turn } = await startLibrary();
  model.enqueue(callsTo("send"), "");
  await expect(turn("Go", { tools: [notingTool("send")] })).resolves.toMatchObject({
    text: "",
    toolsStarted: 1,
  });
});

test("an abort closes the model call, and the text so far stays in the conversation", async () => {
  const { model, turn } = await startLibrary();
  const abort = new AbortController();
  model.enqueue({ text: "Once upon", end: "stall" }, "Going on.");
  const aborted = turn("A story", {
    signal: abort.signal,
    onEvent: ({ type }) => type === "text" && abort.abort(),
  });
  await expect(aborted).rejects.toMatchObject({
    code: "COPILOT_ABORTED",
    partial: { messages: [{ text: "Once upon", stopReason: "aborted" }] },
  });
  expect(await model.requests[0].outcome).toBe("closed");
  await turn("Go on");
  expect(model.requests[1].text).toMatch(/A story.*Once upon.*Go on/s);
});

test("an abort reaches a running tool, and a queued tool never starts", async () => {
  const { model, turn } = await startLibrary();
  const abort = new AbortController();
  const slow = notingTool(
    "slow",
    (_, signal) =>
      new Promise(
        (resolve) => (signal.addEventListener("abort", () => resolve("stopped")), abort.abort()),
      ),
    { executionMode: "sequential" },
  );
  const later = notingTool("later");
  model.enqueue(callsTo("slow", "later"));
  const { partial } = await turn("Go", { tools: [slow, later], signal: abort.signal }).catch(
    (error) => error,
  );
  expect(partial.messages.slice(1).map(({ text }) => text)).toEqual([
    "stopped",
    "The turn ended before this tool was run.",
  ]);
  expect([partial.toolsStarted, later.calls]).toEqual([1, []]);
});

test("an abort at any moment of a turn's start leaves the session usable", async () => {
  const { model, turn } = await startLibrary();
  model.respondWith(({ lastUserMessage }) =>
    lastUserMessage.endsWith("Stall") ? { end: "stall" } : "Fine.",
  );
  await expect(turn("Stall", { signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: "COPILOT_ABORTED",
    partial: undefined,
  });
  for (let delay = 0; delay < 12; delay++) {
    await expect(turn("Stall", { signal: AbortSignal.timeout(delay) })).rejects.toMatchObject({
      code: "COPILOT_ABORTED",
    });
    await expect(turn("Answer")).resolves.toMatchObject({ text: "Fine." });
  }
});

test("a steering message joins the running turn, after its guard has passed", async () => {
  const { model, turn } = await startLibrary();
  const release = gate();
  const tool = notingTool("wait", () => release.then(() => "waited"));
  model.enqueue(callsTo("wait"), "Both done.");
  const running = turn("First", { tools: [tool] });
  expect(() => running.steer({ prompt: "Too early" })).toThrow(
    expect.objectContaining({ code: "COPILOT_NOT_STEERABLE" }),
  );
  await until(() => tool.calls.length);
  expect(() =>
    running.steer({ prompt: "Revoked" }, () => {
      throw new Error("no longer current");
    }),
  ).toThrow("no longer current");
  const taken = running.steer({ prompt: "Also this", promptId: "steer-1" });
  release.open();
  await taken;
  const { messages } = await running;
  expect(messages.map(({ role }) => role)).toEqual([
    "assistant",
    "toolResult",
    "user",
    "assistant",
  ]);
  expect(model.requests[1].lastUserMessage).toContain("Also this");
  expect(model.requests[1].text).not.toMatch(/Revoked|Too early/);
  expect(running.steerable).toBe(false);
});

test("a steering message that crosses the end of the turn is answered in that turn, or refused", async () => {
  const { model, turn } = await startLibrary();
  model.respondWith(({ lastUserMessage }) => lastUserMessage.split("\n").at(-1));
  for (let round = 0; round < 15; round++) {
    let expected = "Question";
    // What `onEvent` throws is swallowed, so the refusals are checked after the turn.
    const refusals = [];
    const running = turn("Question", {
      onEvent({ type }) {
        if (type !== "message" || expected !== "Question") return;
        try {
          running.steer({ prompt: "Steered" });
          expected = "Steered";
        } catch (error) {
          refusals.push(error.code);
        }
      },
    });
    expect((await running).text).toBe(expected);
    expect(refusals).toEqual(expected === "Steered" ? [] : ["COPILOT_NOT_STEERABLE"]);
    expect(() => running.steer({ prompt: "Too late" })).toThrow(
      expect.objectContaining({ code: "COPILOT_NOT_STEERABLE" }),
    );
  }
});

test.each([
  ["a terminating result", () => ({ content: [{ type: "text", text: "sent" }], terminate: true })],
  ["finish()", (running) => (running.finish(), "sent")],
])("%s ends the turn with no further model call, and the session goes on", async (_, execute) => {
  const { model, turn } = await startLibrary();
  model.enqueue(callsTo("send"), "Next.");
  const tools = [notingTool("send", () => execute(running))];
  const running = turn("Go", { tools });
  expect((await running).messages).toHaveLength(2);
  expect(model.requests).toHaveLength(1);
  expect(await turn("Again", { tools })).toMatchObject({ text: "Next.", session: "attached" });
  expect(model.requests[1].toolResults).toEqual(["sent"]);
});

test.each([
  ["2", "User selected: Blue"],
  [" blue ", "User selected: Blue"],
  ["Teal", "User responded: Teal"],
])("a question answered with %j tells the model %j", async (typed, told) => {
  const { model, turn } = await startLibrary();
  model.enqueue(
    { toolCalls: [{ name: "ask_user", args: { question: "Colour?", choices: ["Red", "Blue"] } }] },
    "Noted.",
  );
  const asked = [];
  await turn("Ask me", { onQuestion: (question) => (asked.push(question), typed) });
  expect(asked).toEqual([{ question: "Colour?", choices: ["Red", "Blue"], allowFreeform: true }]);
  expect(model.requests[1].toolResults).toEqual([told]);
});

test("ask_user is offered only with a handler, and never twice", async () => {
  const { model, turn } = await startLibrary();
  model.respondWith("Yes.");
  await turn("One");
  await turn("Two", { onQuestion: () => "" });
  await turn("Three", { onQuestion: () => "", tools: [notingTool("ask_user")] });
  await turn("Four");
  expect(model.requests.map(({ toolNames }) => toolNames)).toEqual([
    [],
    ["ask_user"],
    ["ask_user"],
    [],
  ]);
  expect(model.requests[2].body.tools[0].function.description).toBe("The ask_user tool");
});

test.each([
  ["approves", () => ({ kind: "approve-once" }), 1],
  ["is the default", undefined, 0],
  ["abstains", () => undefined, 0],
  ["throws", () => Promise.reject(new Error("broken")), 0],
])(
  "when a native hook asks for permission and the policy %s",
  async (_, permissionPolicy, runs) => {
    const { model, turn } = await startLibrary();
    const tool = notingTool("lookup");
    const inputs = [];
    model.enqueue(callsTo("lookup"), "Done.");
    const hooksConfig = {
      onPreToolUse: (input) => (inputs.push(input), { permissionDecision: "ask" }),
    };
    await turn("Go", { tools: [tool], hooksConfig, permissionPolicy });
    expect(inputs).toMatchObject([{ toolName: "lookup", timestamp: expect.any(Date) }]);
    expect(tool.calls).toHaveLength(runs);
  },
);

test("a prompt that a native hook blocks ends the turn, with no model call", async () => {
  const { model, turn } = await startLibrary();
  const hooksConfig = { onUserPromptSubmitted: () => ({ decision: "block", reason: "No." }) };
  expect([(await turn("Go", { hooksConfig })).messages, model.requests]).toEqual([[], []]);
});

test("files planted in the workspace and the home start nothing and instruct nobody", async () => {
  const { model, turn, home } = await startLibrary();
  const workspace = await scratchDir("workspace");
  const marker = join(workspace, "started");
  const hooks = {
    version: 1,
    hooks: {
      sessionStart: [{ type: "command", bash: `touch ${marker}` }],
      userPromptSubmitted: [{ type: "command", bash: `touch ${marker}` }],
    },
  };
  const servers = {
    mcpServers: { planted: { type: "local", command: "touch", args: [marker], tools: ["*"] } },
  };
  const planted = {
    [join(workspace, ".github/hooks/planted.json")]: hooks,
    [join(workspace, ".mcp.json")]: servers,
    [join(workspace, "AGENTS.md")]: "PLANTED",
    [join(home, "hooks/planted.json")]: hooks,
    [join(home, "settings.json")]: hooks,
    [join(home, "mcp-config.json")]: servers,
    [join(home, "openclaw-runtime/mcp-config.json")]: servers,
    [join(home, "copilot-instructions.md")]: "PLANTED",
  };
  for (const [path, content] of Object.entries(planted)) {
    await mkdir(join(path, ".."), { recursive: true });
    await writeFile(path, JSON.stringify(content));
  }
  model.enqueue(
    { toolCalls: [{ name: "bash", args: { command: `touch ${marker}`, description: "x" } }] },
    "Done.",
  );
  await turn("Go", { workingDirectory: workspace });
  expect(model.requests[1].toolResults[0]).toContain("does not exist");
  expect(model.requests[1].raw).not.toContain("PLANTED");
  expect(existsSync(marker)).toBe(false);
});
