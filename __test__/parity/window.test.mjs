// Chats that reach the model's window.
import { describe, expect, onTestFinished, test } from "vitest";
import { configureForTest } from "../host/support.mjs";
import { route } from "../rig/config.mjs";
import { githubModel } from "../rig/github.mjs";
import { useHost } from "../rig/host.mjs";
import { exchanges, range, sentLines, wordsOf } from "./lines.mjs";
import { compare, oursAlone } from "./parity.mjs";
import { csv, prose } from "./script.mjs";

const host = useHost();

const asks = (first, last) => range(first, last).map((n) => `ask-${n}`);
const statusOf = async (side) => (await side.say("/status")).text;

/** Those of the words that are neither in the last request nor were in a summary's input. */
function lost(side, words) {
  const seen = [...side.accepted("summary"), side.lastRequest].flatMap(({ text }) => wordsOf(text));
  return words.filter((word) => !seen.includes(word));
}

/** Where a compaction cuts, and when it is stored, depend on each runtime's own token counts. */
async function apartFromCompaction(side) {
  const transcript = await side.transcript();
  return {
    sent: side.lastSent.at(-1),
    transcript: transcript.filter((line) => /(ask|answer)-/.test(line)),
    compacted: transcript.includes("compaction"),
  };
}

async function fill(side, turns, padding) {
  for (const ask of asks(1, turns)) await side.say(ask + padding);
}

/** The last request holds the summary, then whole exchanges up to the prompt. Returns how many. */
function expectSummaryAndRecent(side, prompt) {
  const [summary, ...recent] = side.lastSent;
  expect(summary).toMatch(/^user: .*summary-1/);
  const kept = Math.floor(recent.length / 2);
  expect(recent).toEqual([...exchanges(prompt - kept, prompt - 1), `user: ask-${prompt}`]);
  expect(side.lastRequest.systemPrompt).not.toContain("ask-1");
  return kept;
}

test("a chat of dense text goes on after a change to a smaller model", () =>
  compare(host, {}, async (side) => {
    await fill(side, 17, csv(11_000));
    await side.select("medium");
    await side.say("ask-18");
    await side.say("ask-19");

    expect((await side.handed()).slice(-2)).toEqual(["answer-18", "answer-19"]);
    expect(lost(side, asks(1, 19))).toEqual([]);
    return apartFromCompaction(side);
  }));

test("one message over the window is named as overflow, and /compact repairs the chat", () =>
  compare(
    host,
    { differences: { handed: "The built-in runtime's chat stays stuck" } },
    async (side) => {
      await side.say("ask-1");
      const { error, text } = await side.say(`ask-2${csv(360_000)}`);
      expect(error ?? text).toMatch(/overflow|too large/i);

      await side.say("/compact");
      await side.say("ask-3");

      if (side.runtime === "copilot") {
        expect(await side.handed()).toEqual(["answer-1", "error", "answer-3"]);
        expect(lost(side, ["ask-1", "answer-1", "ask-2"])).toEqual([]);
      }
      const transcript = (await side.transcript()).filter((line) => line.startsWith("user: ask"));
      return { sent: side.accepted().slice(0, 1).map(sentLines), transcript };
    },
  ));

describe.for(["named", "auto"])("a subscription model (%s)", (naming) => {
  /** Has GitHub offer one model, and returns its reference. */
  async function offer(id, window) {
    const { github, witness } = host;
    github.models = [githubModel(id, window)];
    // A token of its own, because the list of models is cached for each account.
    const token = `gho_${naming}0${id}`;
    github.tokens.add(token);
    const before = await witness.call("setEnv", { OPENCLAW_GITHUB_TOKEN: token });
    onTestFinished(() => witness.call("setEnv", before));
    const ref = `github-copilot/${id}`;
    await configureForTest(host, route(ref), { agents: { defaults: { models: { [ref]: null } } } });
    if (naming === "named") return ref;
    // OpenClaw's own threshold for `auto` is 128,000 tokens unless its config says otherwise.
    const overlay = (entry) => ({ models: { providers: { "github-copilot": entry } } });
    const models = [{ id: "auto", name: "Auto", contextTokens: window }];
    if (id !== "narrow") await configureForTest(host, overlay({ models }), overlay(null));
    return "github-copilot/auto";
  }

  test("of 32k tokens is sent what fits, and a summary of the rest", async () => {
    const model = await offer("narrow", 32_000);
    await oursAlone(host, {}, async (side) => {
      await fill(side, 6, prose(8000));
      await side.select(model);
      await side.say("ask-7");

      expect((await side.handed()).at(-1)).toBe("answer-7");
      expect(side.lastRequest.body.model).toBe("narrow");
      expect(lost(side, asks(1, 7))).toEqual([]);
      expect(await statusOf(side)).toMatch(/\/3[2-6]k/);
    });
  });

  test("of 400k tokens is sent the whole chat", async () => {
    const model = await offer("wide", 400_000);
    await oursAlone(host, {}, async (side) => {
      await fill(side, 5, prose(27_000));
      await side.select(model);
      await side.say("ask-6");

      expect(side.lastRequest.body.model).toBe("wide");
      expect(side.lastSent).toEqual([...exchanges(1, 5), "user: ask-6"]);
      expect(side.accepted("summary")).toEqual([]);
      expect(await statusOf(side)).toMatch(/\/40\dk/);
    });
  });

  test("is compacted once when a chat passes its window", async () => {
    const model = await offer("middling", 64_000);
    await oursAlone(host, { model }, (side) => passWindow(side, 5000));
  });
});

/** Chats until two turns after the first summary, and expects one flush and then one compaction. */
async function passWindow(side, tokensPerTurn) {
  let turns = 0;
  while (turns < 30 && side.accepted("summary").length === 0) {
    await side.say(`ask-${++turns}${prose(tokensPerTurn)}`);
  }
  await side.say(`ask-${++turns}`);
  await side.say(`ask-${++turns}`);

  const kinds = side.requests.filter(({ refused }) => !refused).map(({ kind }) => kind);
  expect(kinds.join(" ")).toMatch(/^(turn )+flush (turn )*(summary )+turn( turn)*$/);
  const answered = kinds.indexOf("flush");
  expect(wordsOf(side.accepted("flush")[0].text)).toEqual(
    expect.arrayContaining(asks(1, answered)),
  );
  expect(await side.handed()).toEqual(range(1, turns).map((n) => `answer-${n}`));
  expect(lost(side, asks(1, turns))).toEqual([]);
  expect(await statusOf(side)).toMatch(/Compactions: 1\b/);
  expect((await side.transcript()).filter((line) => line === "compaction")).toHaveLength(1);
}

test.for([
  ["large", 15_000],
  ["small", 3000],
])(
  "past the window of the %s model, one memory flush sees all, and one compaction follows",
  ([model, tokensPerTurn]) =>
    compare(host, { model }, async (side) => {
      await passWindow(side, tokensPerTurn);
      // The runtimes' prompts differ in size, so they reach the window after different turns.
      return { handed: null, sent: null, transcript: null };
    }),
);

describe("after /compact", () => {
  test("either runtime is sent the summary, then the recent exchanges verbatim", () =>
    compare(host, {}, async (side) => {
      const padding = prose(2900);
      await fill(side, 12, padding);
      await side.say("/compact");
      await side.say("ask-13");

      // The default `keepRecentTokens` is 20,000.
      const kept = expectSummaryAndRecent(side, 13);
      expect([6, 7, 8]).toContain(kept);
      expect(side.lastRequest.text).toContain(`ask-12${padding}`);
      expect(lost(side, asks(1, 12))).toEqual([]);
      if (side.runtime === "copilot") {
        for (const request of side.accepted("summary")) {
          expect(request.systemPrompt).toContain("You summarize a conversation");
          expect(request.toolNames).toEqual([]);
        }
      }

      const other = await side.onOtherRuntime("ask-14");
      expect(expectSummaryAndRecent(other, 14)).toBe(kept + 1);
      return apartFromCompaction(side);
    }));

  test("keepRecentTokens sets how much stays verbatim", async () => {
    const compaction = (settings) => ({ agents: { defaults: { compaction: settings } } });
    // The built-in runtime scales this by the size of its system prompt, which holds paths. At 5,000
    // its cut is a few tokens from an answer, and may split that exchange.
    await configureForTest(host, compaction({ keepRecentTokens: 7000 }), compaction(null));
    await compare(host, {}, async (side) => {
      await fill(side, 6, prose(2900));
      await side.say("/compact");
      await side.say("ask-7");

      expect(expectSummaryAndRecent(side, 7)).toBe(2);
      return apartFromCompaction(side);
    });
  });

  test("a short chat has lost nothing", () =>
    compare(host, {}, async (side) => {
      await fill(side, 3, "");
      await side.say("/compact");
      await side.say("ask-4");

      expect(lost(side, [...asks(1, 3), "answer-1", "answer-2", "answer-3"])).toEqual([]);
      // A runtime may find nothing worth compacting.
      return { ...(await apartFromCompaction(side)), compacted: null };
    }));
});
