import { expect, test } from "vitest";
import { byokModel } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";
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
  ["an attached session", () => {}, "attached"],
  ["a session after a restart", (library) => library.restart(), "attached"],
  [
    "a conversation whose session no longer fits",
    (library) => (library.request.resolvedApiKey = "sk-second"),
    "rebuilt",
  ],
])(
  "%s is compacted, and the next turn has the summary for the old answers",
  async (_, prepare, session) => {
    const library = await afterTwoTurns();
    await prepare(library);
    expect(
      await library.pool.compact({ ...library.request, instructions: "Keep the numbers." }),
    ).toMatchObject({ compacted: true, summary: "THE SUMMARY" });
    expect(library.model.requests[2].text).toMatch(/The first answer.*Keep the numbers/s);
    expect((await library.turn("Three")).session).toBe(session);
    expect(library.model.requests[3].text).toContain("THE SUMMARY");
    expect(library.model.requests[3].text).not.toContain("The first answer");
  },
);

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

async function fillContext(fields) {
  const library = await startLibrary();
  Object.assign(
    library.request,
    { model: byokModel(library.model, { contextWindow: 20_000 }) },
    fields,
  );
  library.model.enqueue("Short.", "Short.", {
    text: "word ".repeat(17_000),
    usage: { prompt_tokens: 17_000 },
  });
  for (const prompt of ["One", "Two", "Three"]) await library.turn(prompt);
  return library;
}

test("automatic compaction outlives its turn, and the next turn waits for it", async () => {
  const { model, turn } = await fillContext();
  const [summarized, events] = [gate(), []];
  model.respondWith(({ lastUserMessage }) =>
    /(Four|Five)$/.test(lastUserMessage) ? "Noted." : { text: "THE SUMMARY", after: summarized },
  );
  await turn("Four", {
    onEvent: (event) => void (event.type.startsWith("compaction") && events.push(event)),
  });
  expect(events).toEqual([{ type: "compactionStarted" }]);
  const next = turn("Five");
  summarized.open();
  expect((await next).session).toBe("attached");
  expect(model.requests.at(-1).text).toContain("THE SUMMARY");
  await until(() => events.length > 1);
  expect(events[1]).toMatchObject({
    type: "compactionEnded",
    compaction: { compacted: true, summary: "THE SUMMARY" },
  });
});

test("automatic compaction can be switched off", async () => {
  const { model, turn } = await fillContext({ infiniteSessionConfig: { enabled: false } });
  model.respondWith("Noted.");
  await turn("Four");
  expect(model.requests).toHaveLength(4);
});
