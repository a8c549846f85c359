// What the user is handed when an answer comes in parts, or late.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { callTool, configureForTest } from "../host/support.mjs";
import { inPhases } from "../rig/failures.mjs";
import { PARITY_PROVIDERS, useHost } from "../rig/host.mjs";
import { gate, until } from "../rig/wait.mjs";
import { compare } from "./parity.mjs";
import { PATIENCE } from "./side.mjs";

const host = useHost();

test.for(["live", "direct"])("an answer that reaches the output limit ends there (%s)", (via) =>
  compare(host, { via }, async (side) => {
    side.enqueue({ text: "answer-1", finishReason: "length" });
    await side.say("ask-1");

    expect(await side.handed()).toEqual(["answer-1"]);
    expect(side.requests).toHaveLength(1);
  }),
);

test("a channel gets the answer that a message interrupted, and the next", () =>
  compare(host, { via: "direct" }, async (side) => {
    const steered = gate();
    side.enqueue({ text: ["answer-1", steered] });
    const turn = side.say("ask-1");
    await until(() => side.lastRequest, PATIENCE);
    const second = side.say("ask-2");
    await Promise.race([second, sleep(1000)]);
    steered.open();
    await Promise.all([turn, second]);

    expect(await side.handed()).toEqual(["answer-1", "answer-2"]);
  }));

test("commentary is no part of the answer", async () => {
  const speaking = (api) => ({
    models: {
      providers: Object.fromEntries(Object.values(PARITY_PROVIDERS).map((id) => [id, { api }])),
    },
  });
  await configureForTest(host, speaking("openai-responses"), speaking("openai-completions"));
  for (const via of ["live", "direct"]) {
    await compare(host, { via }, async (side) => {
      side.enqueue(inPhases("note-a.", "answer-1"));
      await side.say("ask-1");
      expect(await side.handed()).toEqual(["answer-1"]);
      return {
        sent: null,
        transcript: (await side.transcript()).join().match(/(note|answer)-\w/g),
      };
    });
  }
});

test.for(["live", "direct"])("an answer that follows an empty one is delivered (%s)", (via) =>
  compare(host, { via }, async (side) => {
    side.enqueue(callTool("stamp"), "", "answer-1");
    await side.say("ask-1");

    expect(await side.handed()).toEqual(["answer-1"]);
    // The built-in runtime stores the empty answer, and the calls that tool search makes.
    return { sent: null, transcript: (await side.transcript()).at(-1) };
  }),
);

test("a 429 after a tool is waited out for as long as it asks", () =>
  compare(host, {}, async (side) => {
    const limited = { status: 429, headers: { "retry-after": "3" } };
    const times = [];
    const timed = (reply) => () => (times.push(performance.now()), reply);
    side.enqueue({ toolCalls: [{ name: "ls" }] }, timed(limited), timed("answer-1"));
    await side.say("ask-1");

    expect(await side.handed()).toEqual(["answer-1"]);
    expect(times[1] - times[0]).toBeGreaterThan(2900);
  }));
