import { expect, test } from "vitest";
import {
  asksForSummary,
  byokModel,
  callsTo,
  filesHolding,
  notingTool,
  occurrences,
} from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";
import { memoryTranscript } from "../rig/transcript.mjs";
import { gate, until } from "../rig/wait.mjs";

async function afterTwoTurns() {
  const library = await startLibrary();
  library.model.enqueue("The first answer.", "The second answer.");
  await library.turn("One");
  await library.turn("Two");
  library.model.enqueue("THE SUMMARY");
  library.model.respondWith("Noted.");
  return library;
}

test.each([
  ["an attached session", () => {}],
  ["a session after a restart", (library) => library.restart()],
  [
    "a conversation whose session no longer fits",
    (library) => (library.request.resolvedApiKey = "sk-second"),
  ],
])("%s is compacted, and the next turn has the summary for the old answers", async (_, prepare) => {
  const library = await afterTwoTurns();
  await prepare(library);
  expect(
    await library.pool.compact({ ...library.request, instructions: "Keep the numbers." }),
  ).toMatchObject({ compacted: true, summary: "THE SUMMARY" });
  expect(library.model.requests[2].text).toContain("The first answer");
  expect(library.model.requests[2].text).toContain("Keep the numbers");
  expect((await library.turn("Three")).session).toBe("rebuilt");
  expect(library.model.requests[3].text).toContain("THE SUMMARY");
  expect(library.model.requests[3].text).not.toContain("The first answer");
});

test("a compaction whose runtime dies is tried again", async () => {
  const { model, pool, request, turn, runtimePid } = await startLibrary();
  model.enqueue(
    "Noted.",
    async () => (process.kill(await runtimePid(), "SIGKILL"), { end: "stall" }),
    "THE SUMMARY",
  );
  await turn("One");
  expect((await pool.compact(request)).summary).toBe("THE SUMMARY");
});

test("the summary outlives its session", async () => {
  const library = await afterTwoTurns();
  await library.pool.compact(library.request);
  await library.turn("Three");
  await library.restart();
  await library.turn("Four", { resolvedApiKey: "sk-second" });
  expect(library.model.requests.at(-1).text).toMatch(/THE SUMMARY.*Three.*Four/s);
  expect(library.model.requests.at(-1).text).not.toContain("The first answer");
});

test("an empty conversation has nothing to compact", async () => {
  const { pool, request, model, sessionFolders } = await startLibrary();
  expect(await pool.compact(request)).toEqual({ compacted: false, reason: "Nothing to compact." });
  expect([model.requests, sessionFolders()]).toEqual([[], []]);
});

test("a compaction that the provider refuses is an error, and loses nothing", async () => {
  const { model, pool, request, turn } = await startLibrary();
  model.enqueue("The first answer.");
  await turn("One");
  model.respondWith({ status: 402 });
  await expect(pool.compact(request)).rejects.toMatchObject({ code: "COPILOT_BILLING" });
  model.respondWith("Noted.");
  await turn("Two");
  expect(model.requests.at(-1).text).toContain("The first answer.");
});

/** The third turn takes the conversation past four fifths of the model's window. */
async function nearlyFull(fields) {
  const library = await startLibrary();
  const model = byokModel(library.model, { contextWindow: 20_000 });
  Object.assign(library.request, { model }, fields);
  library.model.enqueue("Short.", "Short.", {
    text: "word ".repeat(14_000),
    usage: { prompt_tokens: 100, completion_tokens: 14_000 },
  });
  for (const prompt of ["One", "Two"]) await library.turn(prompt);
  return library;
}

test("automatic compaction outlives its turn, and the next turn waits for it", async () => {
  const { model, turn } = await nearlyFull();
  const [summarized, events] = [gate(), []];
  model.respondWith((request) =>
    asksForSummary(request) ? { text: "THE SUMMARY", after: summarized } : "Noted.",
  );
  await turn("Three", {
    onEvent: (event) => void (event.type.startsWith("compaction") && events.push(event)),
  });
  expect(events).toEqual([{ type: "compactionStarted" }]);
  const next = turn("Four");
  summarized.open();
  await next;
  expect(model.requests.at(-1).text).toMatch(/THE SUMMARY.*Four/s);
  await until(() => events.length > 1);
  expect(events[1]).toMatchObject({
    type: "compactionEnded",
    compaction: { compacted: true, summary: "THE SUMMARY" },
  });
});

test("automatic compaction can be switched off, and the runtime does none of its own", async () => {
  const { model, turn } = await nearlyFull({ infiniteSessionConfig: { enabled: false } });
  model.respondWith({ text: "Noted.", usage: { prompt_tokens: 19_900 } });
  for (const prompt of ["Three", "Four", "Five"]) await turn(prompt);
  expect(model.requests).toHaveLength(5);
});

test("a history of many windows is summarized in parts, and no message is left out", async () => {
  const messages = Array.from({ length: 1000 }, (_, n) => ({
    role: n % 2 ? "assistant" : "user",
    id: `m${n}`,
    text: `Message ${n}. ${"word ".repeat(40)}`,
  }));
  const { model, turn } = await startLibrary();
  model.respondWith((request) =>
    asksForSummary(request) ? `Part ${model.requests.length}.` : "Noted.",
  );
  const transcript = memoryTranscript([
    { role: "summary", id: "s", text: "Long ago." },
    ...messages,
  ]);
  await turn("Go", { transcript, model: byokModel(model, { contextWindow: 16_000 }) });

  const texts = model.requests.map(({ text }) => text);
  expect(texts.length).toBeGreaterThan(3);
  expect(texts[0]).toContain("Long ago.");
  for (const [n, text] of texts.entries()) {
    expect(text.length).toBeLessThan(16_000 * 4);
    if (n > 0) expect(text).toContain(`Part ${n}.`);
  }
  expect(texts.join().match(/Message \d+/g)).toEqual(messages.map((_, n) => `Message ${n}`));
  expect(model.requests.at(-1).messages.at(-2).content).toBe(messages.at(-1).text);
});

test("a turn whose tools fill the window is compacted between rounds, and no tool runs again", async () => {
  const { model, turn } = await startLibrary();
  const dump = notingTool("dump", () => "word ".repeat(3000));
  model.respondWith((request) => {
    if (asksForSummary(request)) return "THE SUMMARY";
    const usage = { prompt_tokens: Math.round(request.raw.length / 5) };
    return dump.calls.length < 8 ? { ...callsTo("dump"), usage } : "Done.";
  });
  const result = await turn("Go", {
    tools: [dump],
    model: byokModel(model, { contextWindow: 20_000 }),
  });
  expect([result.text, dump.calls.length]).toEqual(["Done.", 8]);
  expect(model.requests.at(-1).text).toContain("THE SUMMARY");
  expect(Math.max(...model.requests.map(({ raw }) => raw.length))).toBeLessThan(20_000 * 5);
});

test("a transcript that takes the summary keeps it, and the record does not", async () => {
  const library = await startLibrary();
  const transcript = memoryTranscript();
  transcript.appendSummary = ({ text, through }) => {
    const count = transcript.messages.findIndex(({ id }) => id === through) + 1;
    transcript.messages.splice(0, count, { role: "summary", id: "s", text });
    return true;
  };
  library.request.transcript = transcript;
  library.model.enqueue("The first answer.", "THE SUMMARY", "Noted.");
  await library.turn("One");
  await library.pool.compact(library.request);
  expect(filesHolding(library.home, "THE SUMMARY")).toEqual([]);
  await library.turn("Two");
  expect(occurrences(library.model.requests[2].text, "THE SUMMARY")).toBe(1);
});
