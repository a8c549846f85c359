// A model that misspells its tool calls.
import { expect, test } from "vitest";
import { configureForTest } from "../host/support.mjs";
import { PARITY_MODELS, PARITY_PROVIDERS, useHost } from "../rig/host.mjs";
import { compare } from "./parity.mjs";

const host = useHost();

const echo = (name, word, id) => ({ name, id, args: { command: `echo ${word}` } });
const resultsOf = (side) => side.lastSent.filter((line) => line.startsWith("tool:"));

test("misspelled names, and a call that is written as text, run the tool", () =>
  compare(host, {}, async (side) => {
    const toolCalls = [
      echo("functions.exec", "note-1"),
      echo(" Exec ", "note-2"),
      echo("", "note-3", "functions.exec:2"),
      echo("bash", "note-4"),
      echo("exec<|channel|>commentary", "note-5"),
    ];
    const text = [
      "<think>Hm.</think>\n<func",
      "tion=exec>\n<parameter=command>\necho note-6\n</parameter>\n",
      "<parameter=yieldMs>9000</parameter>\n</function>",
    ];
    side.enqueue({ toolCalls }, { text }, "<think>Hm.</think>answer-1");
    await side.say("ask-1");

    expect(resultsOf(side)).toEqual([1, 2, 3, 4, 5, 6].map((n) => `tool: note-${n}`));
    expect(await side.handed()).toEqual(["answer-1"]);
    // We store results in the order in which they finish.
    return { transcript: (await side.transcript()).toSorted() };
  }));

test("HTML entities in arguments are decoded for a model whose `compat` says so", async () => {
  const listing = (models) => ({
    models: {
      providers: Object.fromEntries(Object.values(PARITY_PROVIDERS).map((id) => [id, { models }])),
    },
  });
  const compat = { toolCallArgumentsEncoding: "html-entities" };
  const encoding = PARITY_MODELS.map((model) => ({ ...model, compat }));
  await configureForTest(host, listing(encoding), listing(PARITY_MODELS));
  await compare(host, {}, async (side) => {
    side.enqueue({ toolCalls: [echo("exec", "note-1 &amp;&amp; echo note-2")] });
    await side.say("ask-1");

    expect(resultsOf(side)).toEqual(["tool: note-1 note-2"]);
  });
});
