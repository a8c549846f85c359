// Runs one scenario on the built-in runtime and on ours, in one gateway, and compares them.
//
//   test("answers", () =>
//     compare(host, { model: "small" }, async (side) => {   // see side.mjs
//       await side.say("ask-1");
//       expect(await side.handed()).toEqual(["answer-1"]);
//     }));
//
// The aspects compared are `handed`, `sent` and `transcript`, as lines (see lines.mjs). A scenario
// may return an object that adds aspects or replaces these.
//
//   model        an id in PARITY_MODELS; "large" by default
//   via          "live", "direct" or "group"
//   differences  { aspect: reason } for each aspect that differs on purpose, and so must differ
//   together     runs both sides at once, so that they can share a restart
import { expect, onTestFailed } from "vitest";
import { sentLines } from "./lines.mjs";
import { BAD_REQUEST } from "./script.mjs";
import { Side } from "./side.mjs";

export async function compare(host, { differences = {}, together, ...options }, scenario) {
  const sides = await openSides(host, ["openclaw", "copilot"], options);
  const run = (side) => observe(side, scenario);
  const [builtIn, ours] = together
    ? await Promise.all(sides.map(run))
    : [await run(sides[0]), await run(sides[1])];

  expect(Object.keys(builtIn)).toEqual(expect.arrayContaining(Object.keys(differences)));
  for (const [aspect, expected] of Object.entries(builtIn)) {
    const reason = differences[aspect];
    if (reason)
      expect.soft(ours[aspect], `${aspect} no longer differs: ${reason}`).not.toEqual(expected);
    else expect.soft(ours[aspect], `${aspect}, against the built-in runtime`).toEqual(expected);
  }
}

/** For a scenario to which the built-in runtime has no answer. */
export async function oursAlone(host, options, scenario) {
  const [side] = await openSides(host, ["copilot"], options);
  return observe(side, scenario);
}

async function openSides(host, runtimes, { via, model = "large" }) {
  const sides = runtimes.map((runtime) => new Side(host, runtime, via));
  host.model.respondWith((request) => {
    const provider = request.path.split("/")[1];
    // GitHub's stand-in has no such prefix, and only our side uses it.
    const owner =
      provider === "chat" ? sides.at(-1) : sides.find((side) => side.provider === provider);
    // Any other request is the host's own, such as one to describe an image.
    return owner?.answer(request) ?? BAD_REQUEST;
  });
  for (const side of sides) await side.select(model);
  return sides;
}

async function observe(side, scenario) {
  onTestFailed(() => console.error(describeRequests(side)));
  try {
    const own = await scenario(side);
    expect(new Set(side.requests.map(({ runtime }) => runtime))).toEqual(new Set([side.runtime]));
    return {
      handed: await side.handed(),
      sent: side.accepted().map(sentLines),
      transcript: await side.transcript(),
      ...own,
    };
  } catch (error) {
    error.message = `On the runtime ${side.runtime}: ${error.message}`;
    throw error;
  }
}

function describeRequests({ runtime, requests }) {
  const lines = requests.slice(-8).map((request) => {
    const { kind, body, tokens, refused } = request;
    const head = `${kind} on ${body.model}, ${tokens} tokens${refused ? ", refused" : ""}`;
    return `  ${head}: ${sentLines(request).join(" | ")}`;
  });
  return [`The last requests on the runtime ${runtime}:`, ...lines].join("\n");
}
