// Turns through OpenClaw on real servers. The model is too small for its words to be checked.
import { describe, expect, test } from "vitest";
import { textOf } from "../rig/request.mjs";
import { ENDPOINTS, modelRef, OUTPUT_CAP, SCRIPTED, SERVER_CONTEXT, useRealHost } from "./host.mjs";

const host = useRealHost();

const openChat = (model) => host.gateway.openChat({ model });

/** Each of these words is one token. */
function filler(tokens) {
  const words = ["red", "green", "blue", "black", "white", "brown", "gray"];
  return Array.from({ length: tokens }, (_, index) => words[index % words.length]).join(" ");
}

/** Expects an answer, and returns it as the transcript holds it. */
async function ask(chat, message) {
  const { state, text, error } = await chat.send(message);
  expect({ state, error }).toEqual({ state: "final" });
  const answer = (await chat.history()).findLast(({ role }) => role === "assistant");
  expect(textOf(answer).trim()).not.toBe("");
  expect(text).toContain(textOf(answer).trim());
  return answer;
}

function expectUsageOf(call, { usage }) {
  expect(call.promptTokens).toBeGreaterThan(0);
  expect(call.outputTokens).toBeGreaterThan(0);
  expect(usage.input + usage.cacheRead).toBe(call.promptTokens);
  expect(usage.output).toBe(call.outputTokens);
}

describe.for(ENDPOINTS)("$server by $api", ({ server, api, path }) => {
  const calls = () => host.recorders[server].calls;

  test("answers, and its token counts reach the transcript", async ({ annotate }) => {
    const answer = await ask(await openChat(modelRef(api)), "Tell me a long story about a dragon.");

    expect(calls()).toHaveLength(1);
    const [call] = calls();
    expect(call).toMatchObject({ status: 200, request: { path, runtime: "copilot" } });
    expectUsageOf(call, answer);
    // Otherwise the next test would pass without a cap.
    expect(call.outputTokens).toBeGreaterThan(OUTPUT_CAP);
    await annotate(`${call.promptTokens} tokens in, ${call.outputTokens} out`);
  });

  test("stops at params.maxTokens", async () => {
    const chat = await openChat(modelRef(api, "capped"));
    const answer = await ask(chat, "Tell me a long story about a dragon.");

    expect(calls().map(({ outputTokens }) => outputTokens)).toEqual([OUTPUT_CAP]);
    expect(answer.usage.output).toBe(OUTPUT_CAP);
  });

  test("refuses a chat that outgrew its context, which is compacted and answered", async ({
    annotate,
  }) => {
    const chat = await openChat(SCRIPTED);
    host.scripted.respondWith("Noted.");
    for (const n of [1, 2, 3, 4]) await ask(chat, `List ${n}: ${filler(SERVER_CONTEXT / 8)}`);
    await chat.select(modelRef(api));
    const answer = await ask(chat, "Tell me about a dragon.");

    const [first, last] = [calls().at(0), calls().at(-1)];
    expect(first).toMatchObject({ isSummary: false, status: 400 });
    expect(first.answer).toMatch(/exceeds the (available )?context/);
    const accepted = calls().filter(({ status }) => status === 200);
    expect(accepted.filter(({ isSummary }) => isSummary)).not.toEqual([]);
    expect(last).toMatchObject({ isSummary: false, status: 200 });
    expect(last.request.raw).toContain("Tell me about a dragon.");
    expect(last.request.raw).not.toContain(`List 1: ${filler(SERVER_CONTEXT / 8)}`);
    expectUsageOf(last, answer);
    for (const n of [1, 2, 3, 4]) {
      expect(accepted.map(({ request }) => request.raw).join()).toContain(`List ${n}:`);
    }
    const outline = (call) =>
      `${call.isSummary ? "summary" : "turn"} ${call.status === 200 ? `of ${call.promptTokens}` : "refused"}`;
    await annotate(calls().map(outline).join(", "));
  });

  test("calls a tool, and is sent its result", async () => {
    // The model calls a tool only after examples, which the scripted model gives in the same chat.
    const chat = await openChat(SCRIPTED);
    for (const file of ["plan.txt", "list.txt", "todo.txt"]) {
      await host.openclaw.writeWorkspaceFile(file, "Some text.");
      host.scripted.enqueue({ toolCalls: [{ name: "read", args: { path: file } }] }, "I read it.");
      await ask(chat, `Read ${file}`);
    }
    await host.openclaw.writeWorkspaceFile("notes.txt", "Other text.");
    await chat.select(modelRef(api));
    await ask(chat, "Read notes.txt");

    expect(calls().map(({ status }) => status)).toEqual([200, 200]);
    const [calling, answering] = calls();
    expect(calling.request.raw).not.toContain("Other text.");
    expect(answering.request.raw).toContain("Other text.");
    const result = (await chat.history()).findLast(({ role }) => role === "toolResult");
    expect(textOf(result)).toBe("Other text.");
  });
});

test("Ollama reads all of a 6,000-token prompt under num_ctx: 8192", async ({ annotate }) => {
  const chat = await openChat(modelRef("ollama", "wide"));
  const question = "\nTell me about a dragon.";
  await ask(chat, `Colors:${question}`);
  const answer = await ask(
    await openChat(modelRef("ollama", "wide")),
    `Colors: ${filler(6000)}${question}`,
  );

  const [short, long] = host.recorders.Ollama.calls;
  expect(long.request.body.options.num_ctx).toBe(8192);
  expect(long.promptTokens - short.promptTokens).toBe(6000);
  expectUsageOf(long, answer);
  await annotate(`${long.promptTokens} tokens in, against ${short.promptTokens} without the 6,000`);
});
