import { expect, test } from "vitest";
import { inPhases } from "../rig/failures.mjs";
import { byokModel, notingTool } from "../rig/fixtures.mjs";
import { GITHUB_TOKEN } from "../rig/github.mjs";
import { startLibrary, startSubscription } from "../rig/library.mjs";
import { gate } from "../rig/wait.mjs";

const cut = (text, fields) => ({ text, finishReason: "length", ...fields });

/** The turn's result, with the text that its events showed. */
async function watch(turn, fields) {
  let shown = "";
  const onEvent = ({ type, delta, replace }) => {
    if (type === "text") shown = replace ? delta : shown + delta;
  };
  const result = await turn("Go", { onEvent, ...fields });
  return { ...result, shown };
}

test.for([
  ["two parts", [cut("mid"), "dle"], "stop"],
  ["parts that all reach the limit", [cut("mi"), cut("dd"), cut("le")], "length"],
  ["a part with no text", [cut([], { reasoning: "Hm" }), "middle"], "stop"],
  ["a part whose stream is cut", [cut("mid"), { text: "d", end: "cut" }, "dle"], "stop"],
])("an answer in %s is one message, with nothing put in", async ([, replies, stopReason]) => {
  const { model, turn } = await startSubscription({ GH_TOKEN: GITHUB_TOKEN });
  model.enqueue(...replies, "Next.");
  expect(await watch(turn)).toMatchObject({
    shown: "middle",
    messages: [{ text: "middle", stopReason }],
  });
  await turn("Again");
  expect(model.requests.at(-1).messages.slice(2, -1)).toEqual([
    { role: "assistant", content: "middle" },
  ]);
});

test("a limit that the caller set is a cap, and a call that it cut does not run", async () => {
  const { model, turn, request } = await startLibrary();
  const pay = notingTool("pay");
  Object.assign(request, { model: byokModel(model, { maxTokens: 12 }), tools: [pay] });
  for (let turns = 1; turns <= 10; turns++) {
    const args = turns % 2 ? '{"amount": 1' : '{"amount": 1}';
    model.enqueue(cut("mid", { toolCalls: [{ name: "pay", args }] }));
    expect(await watch(turn)).toMatchObject({
      shown: "mid",
      messages: [{ text: "mid", stopReason: "length" }],
    });
    expect(model.requests).toHaveLength(turns);
  }
  expect(pay.calls).toEqual([]);
});

test("a message that waits for a capped answer is answered", async () => {
  const { model, turn } = await startLibrary();
  const [shown, steered] = [gate(), gate()];
  model.enqueue(cut(["mid", steered]), "Yes.");
  const running = turn("Go", {
    model: byokModel(model, { maxTokens: 12 }),
    onEvent: ({ type }) => void (type === "text" && shown.open()),
  });
  await shown;
  const taken = running.steer({ prompt: "Also" });
  steered.open();
  const [{ messages }] = await Promise.all([running, taken]);
  expect(messages.map(({ text }) => text)).toEqual(["mid", "Also", "Yes."]);
});

test("a summary is whole, whatever the cap", async () => {
  const { model, turn, pool, request } = await startLibrary();
  request.model = byokModel(model, { maxTokens: 12 });
  model.enqueue("Noted.", cut("mid"), "dle");
  await turn("Go");
  expect((await pool.compact(request)).summary).toBe("middle");
});

test.for([false, true])(
  "commentary is kept apart (reasoning between: %s)",
  async (reasoningBetween) => {
    const { model, turn } = await startLibrary();
    model.enqueue(inPhases("I will check.", "Sunny.", { reasoningBetween }));
    expect(
      await watch(turn, { model: byokModel(model, { api: "openai-responses" }) }),
    ).toMatchObject({
      shown: "Sunny.",
      text: "Sunny.",
      messages: [{ text: "I will check.", isCommentary: true }, { text: "Sunny." }],
    });
  },
);
