import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { callsTo, notingTool, occurrences } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";
import { isAlive } from "../rig/processes.mjs";
import { installRuntimeTap } from "../rig/runtime-tap.mjs";
import { memoryTranscript } from "../rig/transcript.mjs";
import { gate, until } from "../rig/wait.mjs";

/** What a user would see, as `shown.text`. */
function display() {
  const shown = {
    text: "",
    onEvent: ({ type, delta, replace }) =>
      void (type === "text" && (shown.text = (replace ? "" : shown.text) + delta)),
  };
  return shown;
}

test("two chats whose runtime dies in mid-turn go on in a new one, with their history", async () => {
  const { model, turn, runtimePid } = await startLibrary();
  model.respondWith("Half and whole.");
  const chats = ["a", "b"];
  for (const sessionId of chats) await turn(`I am chat ${sessionId}`, { sessionId });
  model.enqueue({ text: "Half", end: "stall" }, { text: "Half", end: "stall" });
  const shown = chats.map(display);
  const running = chats.map((sessionId, at) =>
    turn("Second question", { sessionId, onEvent: shown[at].onEvent }),
  );
  await until(() => shown.every(({ text }) => text));
  const killed = await runtimePid();
  process.kill(killed, "SIGKILL");
  expect(await Promise.all(running)).toMatchObject([
    { session: "rebuilt" },
    { session: "rebuilt" },
  ]);
  expect(shown.map(({ text }) => text)).toEqual(["Half and whole.", "Half and whole."]);
  for (const { text } of model.requests.slice(4))
    expect([occurrences(text, "I am chat"), occurrences(text, "Second question")]).toEqual([1, 1]);
  expect(await runtimePid()).not.toBe(killed);
});

test("a turn whose tool has run is not sent again, and the tool's result is kept", async () => {
  const { model, turn, runtimePid } = await startLibrary();
  const pay = notingTool(
    "pay",
    async () => (process.kill(await runtimePid(), "SIGKILL"), await sleep(100), "paid 10"),
  );
  model.enqueue(callsTo("pay"), "Already paid.");
  await expect(turn("Pay", { tools: [pay] })).rejects.toMatchObject({
    code: "COPILOT_RUNTIME_LOST",
    partial: { toolsStarted: 1 },
  });
  await turn("Did it work?", { tools: [pay] });
  expect(pay.calls).toHaveLength(1);
  expect(model.requests[1].text).toContain("paid 10");
});

test("a frozen runtime is killed and replaced", async () => {
  const { model, turn, runtimePid } = await startLibrary({ unresponsiveTimeoutMs: 2000 });
  model.respondWith("Here.");
  await turn("One");
  const frozen = await runtimePid();
  process.kill(frozen, "SIGSTOP");
  expect((await turn("Two")).text).toBe("Here.");
  expect(await isAlive(frozen)).toBe(false);
});

test("a session that the runtime has dropped is resumed, and the prompt is sent once", async () => {
  const { model, turn } = await startLibrary({
    installDir: (await installRuntimeTap({ forget: true })).installDir,
  });
  model.respondWith("Noted.");
  await turn("The code is 4711");
  expect((await turn("Second")).session).toBe("resumed");
  expect(
    model.requests.map(({ text }) => [occurrences(text, "4711"), occurrences(text, "Second")]),
  ).toEqual([
    [1, 0],
    [1, 1],
  ]);
});

test.each([
  ["forced resumes", { forget: true }],
  ["a runtime that repeats its events", { repeat: true }],
])("ten turns with %s give each chunk, tool run and row once", async (_, fault) => {
  const { model, turn } = await startLibrary({
    installDir: (await installRuntimeTap(fault)).installDir,
  });
  const [tool, transcript, shown] = [notingTool("step"), memoryTranscript(), display()];
  for (let n = 0; n < 10; n++) {
    model.enqueue(callsTo("step"), { text: ["a", "b", "c"] });
    await turn(`Turn ${n}`, { tools: [tool], transcript, onEvent: shown.onEvent });
  }
  expect([shown.text, tool.calls.length, transcript.messages.length]).toEqual([
    "abc".repeat(10),
    10,
    40,
  ]);
});

test(
  "20,000 chunks and 20 tool calls all reach a slow consumer once",
  { timeout: 90_000 },
  async () => {
    const { model, turn } = await startLibrary();
    const chunks = Array.from({ length: 20_000 }, (_, n) => `${n % 10}`);
    const [tool, shown] = [notingTool("step"), display()];
    model.enqueue(
      {
        text: chunks,
        toolCalls: Array.from({ length: 20 }, (_, n) => ({ name: "step", args: { n } })),
      },
      "!",
    );
    await turn("Go", { tools: [tool], onEvent: (event) => (shown.onEvent(event), sleep(20)) });
    expect(shown.text).toBe(`${chunks.join("")}!`);
    expect(tool.calls.map(({ n }) => n).sort((a, b) => a - b)).toEqual([...Array(20).keys()]);
  },
);

test.each(["session.idle", "external_tool.requested"])(
  "a turn whose %s never comes ends as a stall",
  async (drop) => {
    const { model, turn } = await startLibrary({
      installDir: (await installRuntimeTap({ drop })).installDir,
      inactivityTimeoutMs: 1500,
    });
    model.enqueue(callsTo("step"), "Done.");
    await expect(turn("Go", { tools: [notingTool("step")] })).rejects.toMatchObject({
      code: "COPILOT_STALLED",
    });
  },
);

test("the inactivity limit ends a silent stream, but not a slow one, a slow tool or an open question", async () => {
  const { model, turn } = await startLibrary({ inactivityTimeoutMs: 2000 });
  const replies = {
    slow: { text: [..."0123456789"], delayMs: 500 },
    silent: { end: "stall" },
    tool: callsTo("wait"),
    question: { toolCalls: [{ name: "ask_user", args: { question: "Well?" } }] },
  };
  model.respondWith(
    ({ lastUserMessage, toolResults }) =>
      toolResults[0] ?? replies[lastUserMessage.split("\n").at(-1)],
  );
  const fields = {
    tools: [notingTool("wait", () => sleep(4000, "waited"))],
    onQuestion: () => sleep(4000, "yes"),
  };
  const outcomes = await Promise.all(
    Object.keys(replies).map((name) =>
      turn(name, { sessionId: name, ...fields }).then(
        ({ text }) => text,
        ({ code }) => code,
      ),
    ),
  );
  expect(outcomes).toEqual(["0123456789", "COPILOT_STALLED", "waited", "User responded: yes"]);
  expect(
    await model.requests.find(({ lastUserMessage }) => lastUserMessage.endsWith("silent")).outcome,
  ).toBe("closed");
});

test.each([
  ["repeats", ["The ans", "wer is 4."]],
  ["differs", ["It is 4."]],
])("a cut stream whose retry %s is shown once", async (_, retried) => {
  const { model, turn } = await startLibrary();
  const [shown, seen] = [display(), gate()];
  model.enqueue({ text: ["The answer", seen], end: "cut" }, { text: retried });
  await turn("Go", {
    onEvent: (event) => (shown.onEvent(event), event.type === "text" && seen.open()),
  });
  expect(shown.text).toBe(retried.join(""));
});
