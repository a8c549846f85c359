import { expect, test } from "vitest";
import * as copilot from "@openclaw/copilot";
import { byokModel, callsTo, notingTool } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";

const cyclic = { type: "object" };
cyclic.properties = { self: cyclic };
const nested = (depth) =>
  Array.from({ length: depth }).reduce((inner) => ({ type: "object", properties: { inner } }), {});
const refusedAs = (code, text = "") => ({ code, message: expect.stringContaining(text) });

test.each([
  ["resolveCopilotAuth", 5],
  ["resolveCopilotAuth", { agentId: ["main"] }],
  ["resolveCopilotAuth", { homeDir: "/home" }],
  ["resolveCopilotProvider", undefined],
  ["resolveCopilotProvider", { model: cyclic }],
  ["createCopilotByokProxy", { mode: "github-copilot" }],
  ["createCopilotByokProxy", null],
  ["convertOpenClawToolsToSdkTools", "tools"],
  ["createCopilotClientPool", null],
  ["createCopilotClientPool", { idleTtlMs: 0 }],
  ["createCopilotClientPool", { maxSessions: -1 }],
  ["createCopilotClientPool", { onLog: "console" }],
  ["createCopilotClientPool", { logLevel: "loud" }],
  ["inspectConfig", { agents: {} }],
])("%s rejects %o as invalid input", async (name, input) => {
  const error = await copilot[name](input).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(copilot.CopilotError);
  expect(error.code).toBe("COPILOT_INVALID_INPUT");
});

test.each([
  [{ prompt: 5 }, "prompt"],
  [{ prompt: undefined }, "prompt"],
  [{ model: undefined }, "`model` is missing"],
  [{ model: { provider: "x", id: 1 } }, "model.id"],
  [{ sessionId: " " }, "sessionId"],
  [{ images: [{ data: 1n }] }, "not JSON"],
  [{ tools: {} }, "tools"],
  [{ signal: true }, "signal"],
  [{ onEvent: 1 }, "onEvent"],
  [{ transcript: {} }, "transcript.append"],
  [{ reasoningEffort: "extreme" }, "reasoningEffort"],
  [{ system_message: "Be brief." }, "Write `systemMessage`"],
])("a turn with %o is refused, naming %s", async (fields, named) => {
  const { turn } = await startLibrary();
  await expect(turn("Go", fields)).rejects.toMatchObject(refusedAs("COPILOT_INVALID_INPUT", named));
});

test("a secret in the wrong field is not quoted back", async () => {
  const { message } = await copilot
    .resolveCopilotAuth({ auth: "gho_misplaced" })
    .catch((error) => error);
  expect(message).toContain("auth");
  expect(message).not.toContain("gho_misplaced");
});

test("cyclic and 10,000-deep schemas each cost one tool", async () => {
  const schemas = { cyclic, deep: nested(10_000), deepEnough: nested(100), fine: nested(40) };
  const { tools, dropped } = await copilot.convertOpenClawToolsToSdkTools(
    Object.entries(schemas).map(([name, parameters]) =>
      notingTool(name, undefined, { parameters }),
    ),
  );
  expect(tools.map(({ name }) => name)).toEqual(["fine"]);
  expect(dropped).toMatchObject(
    ["cyclic", "deep", "deepEnough"].map((name) => ({
      name,
      reason: expect.stringContaining("nested"),
    })),
  );
});

test("lone surrogates become replacement characters, and text that spells one stays as it is", async () => {
  const { model, turn } = await startLibrary();
  const text = "a\ud83d b\\ud83d c😀";
  model.enqueue(callsTo("odd"), "Done.");
  await turn(text, {
    sessionId: `../${text}`,
    systemMessage: text,
    tools: [notingTool("odd", () => text)],
  });
  expect(model.requests[1].text.split("a\ufffd b\\ud83d c😀")).toHaveLength(4);
});

test("callbacks that throw anything at all cost the turn nothing", async () => {
  const unreadable = new Proxy(
    {},
    {
      get: () => {
        throw new Error("unreadable");
      },
    },
  );
  const throwing = () => {
    throw unreadable;
  };
  const { model, turn } = await startLibrary({ onLog: throwing });
  model.enqueue(
    {
      toolCalls: [
        { name: "odd" },
        { name: "circular" },
        { name: "ask_user", args: { question: "Well?" } },
      ],
    },
    "Done.",
  );
  const tools = [
    notingTool("odd", throwing),
    notingTool("circular", () => ({ content: [cyclic] })),
  ];
  const { text, messages } = await turn("Go", {
    tools,
    onEvent: throwing,
    onQuestion: throwing,
    hooksConfig: { onPreToolUse: throwing },
  });
  expect([text, messages[1].isError, messages[2].isError]).toEqual(["Done.", true, true]);
});

test("tool arguments nested past the limit fail the turn, and run nothing", async () => {
  const { model, turn } = await startLibrary();
  const tool = notingTool("deep");
  model.enqueue(
    { toolCalls: [{ name: "deep", args: `{"a":${"[".repeat(500)}${"]".repeat(500)}}` }] },
    "Done.",
  );
  const outcome = await turn("Go", { tools: [tool] }).catch((error) => error);
  expect([outcome.code ?? outcome.text, tool.calls]).toEqual(["Done.", []]);
});

test("a header value with a line break is refused before any request", async () => {
  const { model, turn } = await startLibrary();
  await expect(
    turn("Go", { model: byokModel(model, { headers: { "x-team": "a\r\nx-admin: yes" } }) }),
  ).rejects.toMatchObject(refusedAs("COPILOT_INVALID_INPUT", "x-team"));
  expect(model.requests).toEqual([]);
});

test("a message past the size limit is refused", async () => {
  const { turn } = await startLibrary();
  await expect(turn("x".repeat(17 << 20))).rejects.toMatchObject(
    refusedAs("COPILOT_LIMIT_EXCEEDED"),
  );
});

test("every call after disposal rejects, and disposing again is harmless", async () => {
  const { pool, turn, request } = await startLibrary();
  await Promise.all([pool.dispose(), pool[Symbol.asyncDispose]()]);
  const calls = [
    turn("Go"),
    pool.compact(request),
    pool.reset(request),
    pool.stats(),
    pool.startRuntime(request),
    pool.listModels(),
  ];
  expect(await Promise.all(calls.map((call) => call.catch(({ code }) => code)))).toEqual(
    calls.map(() => "COPILOT_DISPOSED"),
  );
});

test("sessionID is refused, since the turn would keep nothing", async () => {
  const { pool, request } = await startLibrary();
  const { sessionId: sessionID, ...rest } = request;
  await expect(pool.runTurn({ ...rest, sessionID, prompt: "Hi" })).rejects.toThrow(
    "Write `sessionId`",
  );
});
