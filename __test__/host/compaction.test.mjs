import { readdir } from "node:fs/promises";
import { expect, test } from "vitest";
import { MODELS, useHost } from "../rig/host.mjs";
import { gate, until } from "../rig/wait.mjs";
import { converse, transcriptOf } from "./support.mjs";

const host = useHost();

const SUMMARY = "The user gave a code, which is 4711.";

test("/compact has the runtime summarize, fires both hooks, and the summary outlives the session", async () => {
  const chat = await host.gateway.openChat();
  await converse(host, chat, "Remember the long code 4711, my friend.");
  await converse(host, chat, "Thanks.");
  const workspaceBefore = await readdir(host.openclaw.workspace, { recursive: true });

  const request = await converse(host, chat, "/compact keep the code", [SUMMARY]);

  expect(request.text).toContain("keep the code");
  expect(await host.witness.saw("before_compaction")).toHaveLength(1);
  expect(await host.witness.saw("after_compaction")).toHaveLength(1);
  expect(await readdir(host.openclaw.workspace, { recursive: true })).toEqual(workspaceBefore);
  expect((await converse(host, chat, "What was it?", ["4711."])).text).toContain(SUMMARY);
  expect((await transcriptOf(chat)).slice(-2)).toEqual(["user: What was it?", "assistant: 4711."]);

  await chat.select(MODELS.otherByok);
  expect((await converse(host, chat, "Again?")).text).toContain(SUMMARY);
});

test("a failed compaction is reported, fires no after_compaction, and loses nothing", async () => {
  const chat = await host.gateway.openChat();
  await converse(host, chat, "The code is 4711.");

  host.model.respondWith({ status: 400 });
  const { text } = await chat.send("/compact");

  expect(text).toMatch(/Compaction (failed|skipped)/);
  expect(await host.witness.saw("after_compaction")).toEqual([]);
  expect((await converse(host, chat, "What is it?")).text).toContain("4711");
});

test("a full context is compacted by itself, and a turn that arrives meanwhile is answered", async () => {
  const { model, witness } = host;
  const summaryWanted = gate();
  const isCompaction = ({ lastUserMessage }) => !/Message \d/.test(lastUserMessage);
  model.respondWith((request) =>
    isCompaction(request)
      ? { text: SUMMARY, after: summaryWanted }
      : { text: "Noted.", usage: { prompt_tokens: Math.round(request.raw.length / 4) } },
  );
  const chat = await host.gateway.openChat();
  let sent = 0;
  const send = (padding = "") => chat.send(`Message ${(sent += 1)} ${padding}`);
  while (!model.requests.some(isCompaction) && sent < 20)
    await send("lorem ipsum dolor ".repeat(2500));
  await witness.sees("before_compaction");

  const meanwhile = send();
  setTimeout(summaryWanted.open, 500);
  expect((await meanwhile).text).toBe("Noted.");
  await witness.sees("after_compaction");
  await send();

  expect(model.requests.at(-1).text).toContain(SUMMARY);
  expect(new Set(model.requests.map(({ runtime }) => runtime))).toEqual(new Set(["copilot"]));
  await until(async () => (await transcriptOf(chat)).at(-1) === "assistant: Noted.");
});
