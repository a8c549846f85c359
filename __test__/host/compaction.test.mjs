import { readdir } from "node:fs/promises";
import { describe, expect, test } from "vitest";
import { asksForSummary } from "../rig/fixtures.mjs";
import { MODELS, useHost } from "../rig/host.mjs";
import { converse, runEmbedded, sessionOf, sessionOrigins, transcriptOf } from "./support.mjs";

const host = useHost();

const SUMMARY = "The user gave a code, which is 4711.";

test("/compact has the model summarize, fires both hooks, and the summary outlives the session", async () => {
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
  await converse(host, chat, "What was it?", ["4711."]);
  expect(await sessionOrigins(host, 2)).toEqual(["rebuilt", "attached"]);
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

describe("a chat that fills the context", () => {
  const PADDING = "lorem ipsum dolor ".repeat(2500);
  const compactions = () => host.model.requests.filter(asksForSummary);

  async function fill(send) {
    host.model.respondWith((request) =>
      asksForSummary(request)
        ? SUMMARY
        : { text: "Noted.", usage: { prompt_tokens: Math.round(request.raw.length / 4) } },
    );
    await send("The code is 4711.");
    for (let sent = 0; sent < 20 && compactions().length === 0; sent += 1) await send(PADDING);
    expect(compactions()).toMatchObject([
      { runtime: "copilot", text: expect.stringContaining("The code is 4711") },
    ]);
  }

  test("is compacted when OpenClaw asks, before the turn", async () => {
    const chat = await host.gateway.openChat();
    await fill((message) => chat.send(message));

    expect(host.model.requests.at(-1).text).toContain(SUMMARY);
    expect((await transcriptOf(chat)).at(-1)).toBe("assistant: Noted.");
  });

  test("is otherwise compacted by the turn that would not fit, with both hooks", async () => {
    const chat = await host.gateway.openChat();
    await converse(host, chat, "Hello");
    const session = await sessionOf(host, chat);
    // OpenClaw checks the context only before a message in a chat, not before a plugin's run.
    const send = (prompt) => runEmbedded(host, { ...session, prompt });
    await fill(send);

    await host.witness.sees("before_compaction");
    await host.witness.sees("after_compaction");
    await send("What is the code?");
    expect(host.model.requests.at(-1).text).toContain(SUMMARY);
  });
});
