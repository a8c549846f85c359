// What the subscription bills, its caps, and the tiers of `auto`.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { asksForSummary, callsTo, notingTool } from "../rig/fixtures.mjs";
import { GITHUB_MODEL, GITHUB_TOKEN, githubModel } from "../rig/github.mjs";
import { startLibrary, startSubscription } from "../rig/library.mjs";

const subscribe = (options) => startSubscription({ GH_TOKEN: GITHUB_TOKEN }, options);
const failureOf = (turn) =>
  turn.then(
    () => expect.unreachable(),
    (error) => error,
  );
const spentToday = async ({ pool, home }) =>
  (await pool.account({ copilotHome: home })).creditsToday;

test("the reported cost is the billed one, over tools, retries and compactions", async () => {
  const library = await subscribe();
  const { model, github, pool, turn } = library;
  github.models = [githubModel(GITHUB_MODEL, 16_000)];
  let billed = 0;
  model.respondWith((request) => {
    if (model.requests.length === 2) return { status: 503 };
    const credits = model.requests.length / 4;
    billed += credits;
    if (asksForSummary(request)) return { text: "They talked.", credits };
    const usage = { prompt_tokens: Math.round(request.raw.length / 4) };
    const hasResult = request.body.messages.at(-1).role === "tool";
    return { ...(hasResult ? { text: "word ".repeat(2000) } : callsTo("pay")), usage, credits };
  });
  const request = {
    tools: [notingTool("pay")],
    infiniteSessionConfig: { backgroundCompactionThreshold: 1 },
  };
  let reported = 0;
  for (let n = 0; n < 8; n++) reported += (await turn(`Go ${n}`, request)).usage.credits;

  expect(model.requests.some(asksForSummary)).toBe(true);
  expect(reported).toBe(billed);
  reported += (await pool.compact(library.request)).usage.credits;
  expect(reported).toBe(billed);
  expect(await spentToday(library)).toBe(billed);
  expect((await pool.stats()).recentTurns.at(-1)).toMatchObject({
    answeredBy: GITHUB_MODEL,
    credits: expect.any(Number),
  });
});

test("a summary that follows its turn reports its cost in its event", async () => {
  const { model, turn } = await subscribe();
  model.respondWith((request) => ({ text: "Words.", credits: asksForSummary(request) ? 7 : 1 }));
  const ended = Promise.withResolvers();
  await turn("One");
  const { usage } = await turn("Two", {
    infiniteSessionConfig: { backgroundCompactionThreshold: 0.0001 },
    onEvent: ({ type, compaction }) => type === "compactionEnded" && ended.resolve(compaction),
  });

  expect([usage.credits, (await ended.promise).usage.credits]).toEqual([1, 7]);
});

test("an unknown cost is absent, and a free call costs 0", async () => {
  const { model, turn } = await subscribe();
  model.enqueue({ ...callsTo("pay"), credits: 2 }, "Unpriced.", { text: "Free.", credits: 0 });

  expect((await turn("One", { tools: [notingTool("pay")] })).usage).not.toHaveProperty("credits");
  expect((await turn("Two")).usage.credits).toBe(0);
});

test("a model that loops stops at the cap on a turn, and the next turn has what it did", async () => {
  const { model, turn } = await subscribe({ spendingCap: { perTurn: 5 } });
  const pay = notingTool("pay");
  model.respondWith(() => ({ ...callsTo("pay"), credits: 2 }));
  const error = await failureOf(turn("Go", { tools: [pay] }));

  expect(error).toMatchObject({
    code: "COPILOT_SPENDING_CAP",
    message: expect.stringContaining("spendingCap.perTurn"),
    partial: { usage: { credits: 6 } },
  });
  expect([model.requests.length, pay.calls.length]).toEqual([3, 3]);
  model.respondWith("Done.");
  await turn("Sum up", { tools: [pay] });
  expect(model.requests.at(-1).toolResults).toHaveLength(3);
  expect((await failureOf(turn("Again", { earlierCredits: 5 }))).code).toBe("COPILOT_SPENDING_CAP");
});

test("so does one that loops on a tool which does not exist", async () => {
  const { model, turn } = await subscribe({ spendingCap: { perTurn: 5 } });
  model.respondWith(() => ({ ...callsTo("nothing"), credits: 2, delayMs: 50 }));

  expect((await failureOf(turn("Go"))).code).toBe("COPILOT_SPENDING_CAP");
});

test("the day's count is for all chats, survives a restart, and starts again the next day", async () => {
  const library = await subscribe({ spendingCap: { perDay: 3 } });
  const { model, turn } = library;
  model.respondWith({ text: "Hi.", credits: 2 });
  await turn("One");
  await turn("Two", { sessionId: "other", incognito: true });
  await library.pool.dispose();
  library.pool = await library.openPool();

  expect((await failureOf(turn("Three"))).message).toContain("spendingCap.perDay");
  expect(model.requests).toHaveLength(2);
  const ledger = join(library.home, "spending.v1.json");
  await writeFile(ledger, "{");
  expect((await failureOf(turn("Four"))).code).toBe("COPILOT_STORAGE_FAILED");
  const yesterday = Math.floor(Date.now() / 864e5) - 1;
  await writeFile(ledger, JSON.stringify({ day: yesterday, nanoCredits: 9e9 }));
  await turn("Five");
  expect(await spentToday(library)).toBe(2);
});

test("a summary in several parts is finished, though its first part passes the cap on a turn", async () => {
  const library = await subscribe({ spendingCap: { perTurn: 1 } });
  library.model.respondWith((request) =>
    asksForSummary(request) ? { text: "They talked.", credits: 2 } : "word ".repeat(8000),
  );
  for (let n = 0; n < 4; n++) await library.turn(`Go ${n}`);
  const small = { provider: "github-copilot", id: GITHUB_MODEL, contextWindow: 16_000 };

  expect((await library.pool.compact({ ...library.request, model: small })).compacted).toBe(true);
  expect(library.model.requests.filter(asksForSummary).length).toBeGreaterThan(1);
});

test("an answer that went on past an output limit has the cost of both calls", async () => {
  const { model, turn } = await subscribe();
  model.enqueue({ text: "One ", finishReason: "length", credits: 1 }, { text: "two.", credits: 2 });

  expect((await turn("Count")).messages).toMatchObject([{ usage: { credits: 3 } }]);
});

test("no cap applies to the user's own endpoint", async () => {
  const { model, turn } = await startLibrary({ spendingCap: { perTurn: 0, perDay: 0 } });
  model.enqueue("Hi.");

  expect((await turn("Hello")).text).toBe("Hi.");
});

test("auto is asked for the first tier that the account lists, also after a restart", async () => {
  const library = await subscribe();
  const { github, model, turn } = library;
  model.respondWith("Hi.");
  const tierFor = async (...autoTiers) => {
    await turn("Hello", { autoTiers });
    return github.tier;
  };

  expect(await tierFor("intelligence", "efficiency")).toBe("efficiency");
  expect(await tierFor("fast", "efficiency")).toBe("fast");
  await library.pool.dispose();
  library.pool = await library.openPool();
  expect(await tierFor()).toBeUndefined();
  await library.pool.compact({ ...library.request, autoTiers: ["efficiency"] });
  expect(github.tier).toBe("efficiency");
  const [auto] = await library.pool.listModels({ copilotHome: library.home });
  expect(auto.tiers).toEqual(["balance", "efficiency", "fast"]);
});
