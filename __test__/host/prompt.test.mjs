// What the model is told.
import { rm } from "node:fs/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { occurrences } from "../rig/fixtures.mjs";
import { MODELS, useHost } from "../rig/host.mjs";
import { PIXEL } from "../rig/witness/tools.mjs";
import { configureForTest, converse, post, runEmbedded, transcriptOf } from "./support.mjs";

const host = useHost();

async function plant(name, content) {
  const path = await host.openclaw.writeWorkspaceFile(name, content);
  onTestFinished(() => rm(path));
}

describe("the system prompt", () => {
  test("holds the workspace files once, and follows an edit in the next turn", async () => {
    await plant("AGENTS.md", "Always count twice.");
    await plant("SOUL.md", "Be dry.");
    const chat = await host.gateway.openChat();
    const first = await converse(host, chat, "Hello");
    await host.openclaw.writeWorkspaceFile("SOUL.md", "Be cheerful.");
    const second = await converse(host, chat, "Hello again");

    expect(occurrences(first.text, "Always count twice.")).toBe(1);
    expect(first.systemPrompt).toContain("Be dry.");
    expect(second.systemPrompt).toContain("Be cheerful.");
    expect(second.text).not.toMatch(/Be dry\.|GitHub Copilot CLI/);
  });

  test("lists the skills, and says how to use memory", async () => {
    const { systemPrompt } = await converse(host, await host.gateway.openChat(), "Hello");

    expect(systemPrompt).toMatch(/<available_skills>.*SKILL\.md/s);
    expect(systemPrompt).toMatch(/## Memory.*memory_search/s);
  });

  test("leaves the date and the sender to the message", async () => {
    await post(host, { text: "Who am I?", context: { SenderName: "Olive Oyl" } });
    const [{ systemPrompt, lastUserMessage }] = host.model.requests;

    for (const fact of [/Local time: \w{3} \d{4}/, /Olive Oyl/]) {
      expect(lastUserMessage).toMatch(fact);
      expect(systemPrompt).not.toMatch(fact);
    }
  });
});

test("a raw model run has no tools, workspace files or context", async () => {
  await plant("AGENTS.md", "Always count twice.");
  host.model.enqueue("pong");
  await runEmbedded(host, { modelRun: true, prompt: "ping" });

  const [request] = host.model.requests;
  expect(request).toMatchObject({ runtime: "copilot", toolNames: [] });
  expect(request.text).not.toMatch(/count twice|Local time/);
});

describe("an image", () => {
  const imagesIn = ({ raw }) => occurrences(raw, "data:image/png;base64,");

  test("that the user attaches reaches the model", async () => {
    const chat = await host.gateway.openChat({ model: MODELS.withVisionAndReasoning });
    host.model.respondWith("A dot.");
    const attachments = [
      { type: "image", mimeType: "image/png", fileName: "a.png", content: PIXEL },
    ];
    await chat.send("What is this?", { attachments });

    // OpenClaw may first have the image described, by a request of its own.
    const turns = host.model.requests.filter(({ runtime }) => runtime === "copilot");
    expect(turns.map(imagesIn)).toEqual([1]);
  });

  test("that a tool returns reaches the model and the transcript", async () => {
    await plant("dot.png", Buffer.from(PIXEL, "base64"));
    const chat = await host.gateway.openChat({ model: MODELS.withVisionAndReasoning });
    const read = { toolCalls: [{ name: "read", args: { path: "dot.png" } }] };

    expect(imagesIn(await converse(host, chat, "Look", [read, "A dot."]))).toBe(1);
    const result = (await chat.history()).find(({ role }) => role === "toolResult");
    expect(result.content.map(({ type }) => type)).toContain("image");
  });
});

describe("the think level", () => {
  test("becomes the effort of a reasoning model, whose reasoning streams", async () => {
    const chat = await host.gateway.openChat({ model: MODELS.withVisionAndReasoning });
    await chat.send("/think high");
    host.model.enqueue({ reasoning: "Let me see.", text: "Done." });
    const { agentEvents } = await chat.send("Hello");

    expect(host.model.requests).toMatchObject([
      { runtime: "copilot", body: { reasoning_effort: "high" } },
    ]);
    expect(agentEvents.findLast(({ stream }) => stream === "thinking").data.text).toBe(
      "Let me see.",
    );
  });

  test("adds no field that a plain model would refuse", async () => {
    host.model.enqueue("Done.");
    await runEmbedded(host, { thinkLevel: "high" });

    const [{ body, runtime }] = host.model.requests;
    expect(runtime).toBe("copilot");
    expect(Object.keys(body).filter((field) => /reasoning|snippy/.test(field))).toEqual([]);
  });
});

test("a context engine shapes the history and the system prompt, and is told of each turn", async () => {
  const slot = (contextEngine) => ({ plugins: { slots: { contextEngine } } });
  await configureForTest(host, slot("witness"), slot(null));
  const chat = await host.gateway.openChat();

  await converse(host, chat, "The code is 4711.");
  await converse(host, chat, "I saw a zebra.");
  const request = await converse(host, chat, "What did I say?");

  expect(request.systemPrompt).toContain("The engine adds this.");
  expect(request.text).toContain("4711");
  expect(request.text).not.toContain("zebra");
  expect(await transcriptOf(chat)).toContain("user: I saw a zebra.");
  expect(await host.witness.sees("commitTurn")).toMatchObject({ roles: ["user", "assistant"] });
});
