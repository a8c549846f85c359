import { describe, expect, test } from "vitest";
import { BYOK_KEY } from "../rig/config.mjs";
import { filesHolding, occurrences } from "../rig/fixtures.mjs";
import { MODELS, useHost } from "../rig/host.mjs";
import { runtimeProcesses } from "../rig/processes.mjs";
import { gate } from "../rig/wait.mjs";
import { converse, copilotHomeOf, READ_NOTES, sessionOrigins, transcriptOf } from "./support.mjs";

const host = useHost();

describe("a turn on the user's own endpoint", () => {
  test("reads a file, answers from it, and stores each message once", async () => {
    await host.openclaw.writeWorkspaceFile("notes.txt", "The launch is on Thursday.");
    host.model.enqueue(READ_NOTES, (request) => `It says: ${request.toolResults[0]}`);
    const chat = await host.gateway.openChat();

    const { text, agentEvents } = await chat.send("When is the launch?");

    expect(text).toBe("It says: The launch is on Thursday.");
    expect(host.model.requests).toMatchObject([
      { runtime: "copilot", bearerToken: BYOK_KEY },
      { runtime: "copilot", bearerToken: BYOK_KEY },
    ]);
    const toolEvents = agentEvents.filter(({ stream }) => stream === "tool");
    expect(toolEvents.map(({ data }) => [data.name, data.phase])).toEqual([
      ["read", "start"],
      ["read", "result"],
    ]);
    expect(await transcriptOf(chat)).toEqual([
      "user: When is the launch?",
      "assistant: ",
      "toolResult: The launch is on Thursday.",
      "assistant: It says: The launch is on Thursday.",
    ]);
  });

  test("is refused, with no connection, at a private address without the opt-in", async () => {
    const chat = await host.gateway.openChat({ model: MODELS.withoutPrivateOptIn });

    const { state, error } = await chat.send("Hello");

    expect(state).toBe("error");
    expect(error).toContain("allowPrivateNetwork");
    expect(host.model.connections.total).toBe(0);
  });

  test("shows text while the model is still sending", async () => {
    const firstWordShown = gate();
    host.model.enqueue({ text: ["Good", firstWordShown, " morning."] });
    const chat = await host.gateway.openChat();

    const { deltas, text } = await chat.send("Hello", { onDelta: firstWordShown.open });

    expect(deltas[0]).toBe("Good");
    expect(text).toBe("Good morning.");
    expect(host.model.requests[0].runtime).toBe("copilot");
  });

  test("keeps both when the user says the same thing twice", async () => {
    const chat = await host.gateway.openChat();
    await converse(host, chat, "yes", ["Sure?"]);
    const request = await converse(host, chat, "yes", ["Sure?"]);

    expect(occurrences(request.text, "Sure?")).toBe(1);
    const exchange = ["user: yes", "assistant: Sure?"];
    expect(await transcriptOf(chat)).toEqual([...exchange, ...exchange]);
  });

  test("counts the tokens of every model call, cached input once, and prices them", async () => {
    const usage = { prompt_tokens_details: { cached_tokens: 40 } };
    const chat = await host.gateway.openChat({ model: MODELS.withVisionAndReasoning });
    await converse(host, chat, "Read it", [
      { ...READ_NOTES, usage },
      { text: "Done.", usage },
    ]);

    const answer = (await chat.history()).at(-1);
    expect(answer.usage).toMatchObject({ input: 60, cacheRead: 40, output: 10, totalTokens: 110 });
    expect(answer.usage.cost.total).toBeCloseTo((60 + 4 + 20) / 1e6, 10);
    const { session } = await host.gateway.client.request("sessions.describe", {
      key: chat.sessionKey,
    });
    expect(session).toMatchObject({ inputTokens: 120, outputTokens: 20, totalTokens: 100 });
  });
});

test("ten warm turns share a process, a connection and a system prompt, and never resume", async () => {
  const chat = await host.gateway.openChat();
  await converse(host, chat, "The warm chat begins.");
  const runtimes = await runtimeProcesses(host.gateway.pid);
  const connections = host.model.connections.total;

  for (let turn = 1; turn <= 10; turn += 1) await converse(host, chat, `Turn ${turn}`);

  expect(await sessionOrigins(host, 10)).toEqual(Array(10).fill("attached"));
  expect(runtimes).toEqual(expect.arrayContaining(await runtimeProcesses(host.gateway.pid)));
  expect(host.model.connections.total).toBe(connections);
  expect(new Set(host.model.requests.map(({ systemPrompt }) => systemPrompt)).size).toBe(1);
  const logs = filesHolding(copilotHomeOf(host), "The warm chat begins.");
  expect(logs).not.toEqual([]);
  const resumed = filesHolding(copilotHomeOf(host), '"session.resume"');
  expect(logs.filter((log) => resumed.includes(log))).toEqual([]);
});
