// What a turn leaves behind when it is interrupted, fails, or has odd tool calls.
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { useHost } from "../rig/host.mjs";
import { textOf } from "../rig/request.mjs";
import { gate, until } from "../rig/wait.mjs";
import { exchanges, partsOf, range, wordsOf } from "./lines.mjs";
import { compare } from "./parity.mjs";
import { usualReply } from "./script.mjs";
import { allowHeartbeats, PATIENCE } from "./side.mjs";

const host = useHost();

const REPEATS = Number(process.env.A1_REPEATS ?? 3);

const exec = (command, id) => ({ name: "exec", args: { command }, id });
const contentOf = (path) => readFile(path, "utf8").catch(() => "");

function scratchFile(name) {
  const path = join(host.openclaw.root, name);
  onTestFinished(() => rm(path, { force: true }));
  return path;
}

test.for(range(1, REPEATS))(
  "messages typed while a tool runs are all stored, in order (%i)",
  (round) =>
    compare(host, {}, async (side) => {
      const [started, released] = ["started", "released"].map((name) =>
        scratchFile(`${side.runtime}-${name}`),
      );
      const typed = round % 3 === 0 ? ["ask-2"] : ["ask-2", "ask-3"];
      side.enqueue({
        toolCalls: [
          exec(
            `echo yes > ${started}; for i in $(seq 100); do [ -e ${released} ] || sleep 0.1; done`,
          ),
        ],
      });
      const turn = side.say("ask-1");
      await until(() => contentOf(started), PATIENCE);
      for (const text of typed) await side.interject(text);
      await sleep(300);
      await writeFile(released, "");
      await turn;
      await until(() => side.lastSent.join().includes(typed.at(-1)), PATIENCE);
      await side.idle();
      await side.say("ask-4");

      // By timing, the typed messages join the turn or follow it, together or one by one.
      const transcript = await side.transcript();
      const by = (role) => transcript.filter((line) => line.startsWith(role));
      const answers = side
        .accepted()
        .slice(1)
        .map((request) => `assistant: ${usualReply(request)}`);
      expect(by("user")).toEqual(["ask-1", ...typed, "ask-4"].map((text) => `user: ${text}`));
      expect(by("assistant")).toEqual(["assistant: call(exec)", ...answers]);
      expect(transcript.slice(0, 3)).toEqual(["user: ask-1", "assistant: call(exec)", "tool:"]);
      expect(side.lastSent).toEqual(transcript.slice(0, -1));
      return {
        handed: (await side.handed()).at(-1),
        sent: side.lastSent.at(-1),
        transcript: by("user"),
      };
    }),
);

test("a message on a channel steers the running turn", () =>
  compare(host, { via: "direct" }, async (side) => {
    const steered = gate();
    side.enqueue({ text: ["Looking.", steered], toolCalls: [{ name: "ls" }] });
    const turn = side.say("ask-1");
    await until(() => side.lastRequest, PATIENCE);
    const second = side.say("ask-2");
    await Promise.race([second, sleep(1000)]);
    steered.open();
    await Promise.all([turn, second]);

    expect(side.lastSent).toEqual(["user: ask-1", "assistant: call(ls)", "tool:", "user: ask-2"]);
    expect(await side.handed()).toEqual(["answer-2"]);
  }));

test("silent heartbeats leave nothing in the context", async () => {
  await allowHeartbeats(host);
  const differences = { polls: "The built-in runtime keeps a short marker of each poll" };
  await compare(host, { differences }, async (side) => {
    await side.say("ask-1");
    for (let beat = 0; beat < 4; beat += 1) await side.silentHeartbeat();
    await side.say("ask-2");

    expect(side.lastSent).toEqual([...exchanges(1, 1), "user: ask-2"]);
    const polls = side.lastRequest.userMessages.join().match(/heartbeat/gi) ?? [];
    if (side.runtime === "copilot") expect(polls).toEqual([]);
    return { polls };
  });
});

describe("each call has its own id, arguments and result", () => {
  const read = (word, id) => ({ name: "read", args: { path: `parity/${word}.txt` }, id });

  /** Pairs each call's words with those of the result that has its id. */
  function pairs(calls, results) {
    const ids = calls.map(({ id }) => id);
    expect(new Set(ids.filter(Boolean)).size).toBe(calls.length);
    return calls.map(({ id, args }) => {
      const result = results.find((candidate) => candidate.id === id);
      return `${wordsOf(args)} > ${result && wordsOf(result.text)}`;
    });
  }

  test.for([
    [
      "when two in a round share an id",
      [[read("ask-a", "same"), read("ask-b", "same")]],
      ["ask-a > note-a", "ask-b > note-b"],
      "The built-in runtime refuses the round and asks again",
    ],
    ["when the id is empty", [[read("ask-a", "")]], ["ask-a > note-a"]],
    [
      "when one that never runs reuses an id",
      [[read("ask-a", "same")], [{ ...read("ask-b", "same"), name: "missing" }]],
      ["ask-a > note-a", "ask-b > "],
      "The built-in runtime does not store the second call",
    ],
  ])("%s", async ([, rounds, expected, reason]) => {
    for (const name of "ab")
      await host.openclaw.writeWorkspaceFile(`parity/ask-${name}.txt`, `note-${name}`);
    const differences = reason && { sent: reason, transcript: reason };
    await compare(host, { differences }, async (side) => {
      side.enqueue(...rounds.map((toolCalls) => ({ toolCalls })));
      await side.say("ask-1");
      await side.say("ask-2");

      expect(await side.handed()).toEqual(["answer-1", "answer-2"]);
      if (reason && side.runtime === "openclaw") return;
      for (const { messages } of side.accepted().slice(-2)) {
        const calls = messages
          .flatMap((message) => message.tool_calls ?? [])
          .map(({ id, function: call }) => ({ id, args: call.arguments }));
        const results = messages
          .filter(({ role }) => role === "tool")
          .map((message) => ({ id: message.tool_call_id, text: textOf(message) }));
        expect(pairs(calls, results)).toEqual(expected);
      }
      const stored = (await side.events()).flatMap(({ message }) => message ?? []);
      const calls = stored
        .flatMap((message) => partsOf(message, "toolCall"))
        .map(({ id, arguments: args }) => ({ id, args: JSON.stringify(args) }));
      const results = stored
        .filter(({ role }) => role === "toolResult")
        .map((message) => ({ id: message.toolCallId, text: textOf(message) }));
      expect(pairs(calls, results)).toEqual(expected);
    });
  });
});

test("half an answer that failed reaches neither the fallback nor the user", () =>
  compare(host, {}, async (side) => {
    await side.useFallback("large", "spare");
    await side.say("ask-1");
    const error = { message: "model_not_found: the model does not exist", code: "model_not_found" };
    side.enqueue({ text: "half-2 ", error });
    side.standingReply = ({ body }) =>
      body.model === "large" ? { status: 404, body: { error } } : "answer-2";
    await side.say("ask-2");

    expect(side.lastRequest.body.model).toBe("spare");
    expect(side.lastSent).toEqual([...exchanges(1, 1), "user: ask-2"]);
    expect(await side.handed()).toEqual(["answer-1", "answer-2"]);
    // The runtimes try the first model a different number of times.
    return { sent: side.lastSent };
  }));

test("a call that a crash left open is shown to the model, and does not run twice", async () => {
  const paying = { openclaw: gate(), copilot: gate() };
  const restarted = Promise.all(Object.values(paying)).then(async () => {
    await host.gateway.stop("SIGKILL");
    await host.gateway.start();
  });
  await compare(host, { together: true }, async (side) => {
    const payments = scratchFile(`${side.runtime}-payments`);
    side.standingReply = ({ messages }) =>
      JSON.stringify(messages).includes("echo PAID")
        ? "answer-1"
        : { toolCalls: [exec(`echo PAID >> ${payments}; sleep 6`)] };
    await side.interject("ask-1");
    await until(() => contentOf(payments), PATIENCE);
    paying[side.runtime].open();
    await restarted;
    await until(async () => (await side.transcript()).includes("assistant: answer-1"), {
      timeoutMs: 90_000,
      intervalMs: 500,
    });

    expect(await contentOf(payments)).toBe("PAID\n");
    expect(side.lastSent).toEqual(["user: ask-1", "assistant: call(exec)", "tool:"]);
    if (side.runtime === "copilot")
      expect(side.lastRequest.toolResults[0]).toContain("may have taken effect");
    // Whether the open call is closed in the transcript, or only in the request, is up to a runtime.
    return { transcript: (await side.transcript()).filter((line) => line !== "tool:") };
  });
});
