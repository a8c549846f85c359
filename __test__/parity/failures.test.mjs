// Wherever the built-in runtime gets an answer out of a failing provider, ours does.
import { expect, onTestFinished, test } from "vitest";
import { callTool } from "../host/support.mjs";
import { defaultModel, provider, route } from "../rig/config.mjs";
import { FAILURES } from "../rig/failures.mjs";
import { MODELS, PARITY_MODELS, PARITY_PROVIDERS, useHost } from "../rig/host.mjs";
import { seededRandom } from "../soak/script.mjs";
import { range, wordsOf } from "./lines.mjs";
import { kindOf, prose, usualReply } from "./script.mjs";

const host = useHost();

const RUNTIMES = Object.keys(PARITY_PROVIDERS);
/** OpenClaw rests a provider after these, so each needs one of its own. */
const rests = ({ code }) => ["COPILOT_AUTH_REJECTED", "COPILOT_BILLING"].includes(code);

/** Chats run side by side, so each request finds its scene by a tag. Returns a function that plays one. */
function stage() {
  const scenes = [];
  host.model.respondWith((request) => {
    request.kind = kindOf(request);
    const [tag, n] = /scene-(\d+)/.exec(request.text);
    if (request.kind === "summary") return `${usualReply(request)}\n${tag}`;
    const scene = scenes[n];
    if (request.kind === "flush" || !scene.failure || request.body.model === "spare") {
      return scene.isAsked && request.kind === "turn" ? "answer-2" : usualReply(request);
    }
    const { reply, lasts } = scene.failure;
    if (!lasts) scene.failure = undefined;
    return reply;
  });
  return async (failure, chatOptions) => {
    const scene = {};
    const tag = `scene-${scenes.push(scene) - 1}`;
    const chat = await host.gateway.openChat(chatOptions);
    if (failure.code === "COPILOT_CONTEXT_OVERFLOW")
      await chat.send(`${tag} ask-1${prose(25_000)}`);
    Object.assign(scene, { failure, isAsked: true });
    const { state, text } = await chat.send(`${tag} ask-2`);
    return state === "final" ? wordsOf(text).join(" ") : state;
  };
}

test.for([false, true])(
  "the table of failures (with a fallback model: %s)",
  { timeout: 600_000 },
  async (hasFallback, { annotate }) => {
    const { gateway, model } = host;
    const play = stage();
    const ownProvider = (runtime, failure) =>
      `${runtime}-${hasFallback}-${FAILURES.indexOf(failure)}`;
    const original = await host.openclaw.readConfig();
    onTestFinished(() => gateway.configure({ agents: null, models: null }, original));
    const resting = FAILURES.filter(rests);
    await gateway.configure(
      ...RUNTIMES.flatMap((runtime) =>
        resting.flatMap((failure) => [
          provider(ownProvider(runtime, failure), model, { models: PARITY_MODELS }),
          route(`${ownProvider(runtime, failure)}/large`, runtime),
        ]),
      ),
    );

    const outcomes = Object.fromEntries(FAILURES.map(({ name }) => [name, {}]));
    for (const [runtime, shared] of Object.entries(PARITY_PROVIDERS)) {
      const groups = [
        [shared, FAILURES.filter((failure) => !rests(failure))],
        ...resting.map((failure) => [ownProvider(runtime, failure), [failure]]),
      ];
      for (const [id, failures] of groups) {
        const primary = `${id}/large`;
        if (hasFallback)
          await gateway.configure(defaultModel({ primary, fallbacks: [`${shared}/spare`] }));
        const options = hasFallback ? {} : { model: primary, runtime };
        const first = model.requests.length;
        await Promise.all(
          failures.map(
            async (failure) => (outcomes[failure.name][runtime] = await play(failure, options)),
          ),
        );
        expect(new Set(model.requests.slice(first).map((request) => request.runtime))).toEqual(
          new Set([runtime]),
        );
      }
    }

    await annotate(JSON.stringify(outcomes));
    for (const { name, lasts } of FAILURES) {
      const { openclaw, copilot } = outcomes[name];
      const isDue = !lasts || openclaw.includes("answer-2");
      expect.soft(isDue ? ["answer-2"] : ["answer-2", "error"], name).toContain(copilot);
    }
  },
);

test(
  "with one model call in five failing, 200 turns are answered and each tool runs once",
  { timeout: 600_000 },
  async () => {
    const passing = FAILURES.filter(
      ({ lasts, code }) => !lasts && code !== "COPILOT_CONTEXT_OVERFLOW",
    );
    const random = seededRandom(1, "failures");
    host.model.respondWith(({ userMessages, toolResults }) => {
      if (random() < 0.2) return passing[Math.floor(random() * passing.length)].reply;
      const ask = wordsOf(userMessages.join("\n")).at(-1);
      const isDone = toolResults.some((result) => wordsOf(result).includes(ask));
      return isDone ? ask.replace("ask", "answer") : callTool("stamp", { text: ask });
    });
    await Promise.all(
      range(0, 19).map(async (nth) => {
        const chat = await host.gateway.openChat({ model: MODELS.byok });
        for (const n of range(nth * 10, nth * 10 + 9)) {
          expect((await chat.send(`ask-${n}`)).text).toBe(`answer-${n}`);
        }
      }),
    );
    const stamped = (await host.witness.saw("stamp")).map(({ text }) => text);
    expect(stamped.toSorted()).toEqual(
      range(0, 199)
        .map((n) => `ask-${n}`)
        .toSorted(),
    );
    expect(host.model.requests.length).toBeGreaterThan(470);
  },
);
