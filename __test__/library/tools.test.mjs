import { setTimeout as sleep } from "node:timers/promises";
import { CopilotClient } from "@github/copilot-sdk";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  convertOpenClawToolsToSdkTools,
  convertOpenClawToolToSdkTool,
  createCopilotByokProxy,
  resolveCopilotProvider,
} from "@openclaw/copilot";
import { BYOK_KEY } from "../rig/config.mjs";
import { byokModel, callsTo, notingTool } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";
import { startModel } from "../rig/model.mjs";
import { scratchDir } from "../rig/scratch.mjs";

function timedTools(order) {
  const timed = (name, ms, fields) =>
    notingTool(
      name,
      async () => (order.push(`+${name}`), await sleep(ms), order.push(`-${name}`), name),
      fields,
    );
  return [
    timed("a", 150),
    timed("b", 10),
    timed("alone", 10, { executionMode: "sequential" }),
    timed("c", 10),
  ];
}
const EXPECTED_ORDER = ["+a", "+b", "-b", "-a", "+alone", "-alone", "+c", "-c"];

describe("in a pooled turn", () => {
  test("calls overlap, but a sequential tool runs alone", async () => {
    const { model, turn } = await startLibrary();
    const order = [];
    model.enqueue(callsTo("a", "b", "alone", "c"), "Done.");
    await turn("Go", { tools: timedTools(order) });
    expect(order).toEqual(EXPECTED_ORDER);
  });

  test("malformed tools are dropped with a warning, and the good one works", async () => {
    const { model, turn, logs } = await startLibrary();
    const dynamic = notingTool("dynamic", undefined, {
      parameters: { properties: { a: { $dynamicRef: "#node" } } },
    });
    model.enqueue(callsTo("good"), "Done.");
    await turn("Go", {
      tools: [
        dynamic,
        notingTool(" "),
        notingTool("good"),
        notingTool("good", () => "the copy ran"),
        null,
      ],
    });
    expect(model.requests[1]).toMatchObject({ toolNames: ["good"], toolResults: ["good ran"] });
    expect(logs.filter((line) => line.startsWith("warn: Dropped the tool"))).toHaveLength(4);
  });

  test("an illegal name is mapped for the model and back for the transcript", async () => {
    const { model, turn } = await startLibrary();
    const name = "server.".repeat(10) + "the.search";
    model.enqueue(({ toolNames }) => callsTo(toolNames[0]), "Done.");
    const { messages } = await turn("Go", { tools: [notingTool(name, () => "found")] });
    expect(model.requests[0].toolNames[0]).toMatch(/^[\w-]{1,64}$/);
    expect(messages.slice(0, 2)).toMatchObject([
      { toolCalls: [{ name }] },
      { toolName: name, text: "found" },
    ]);
  });

  test("128 tools are all offered, and 200 are refused before anything is sent", async () => {
    const { model, turn } = await startLibrary();
    const tools = Array.from({ length: 200 }, (_, index) => notingTool(`tool_${index}`));
    await expect(turn("Go", { tools })).rejects.toMatchObject({
      code: "COPILOT_LIMIT_EXCEEDED",
      message: expect.stringContaining("128"),
    });
    expect(model.requests).toEqual([]);
    model.enqueue("Done.");
    await turn("Go", { tools: tools.slice(0, 128) });
    expect(model.requests[0].toolNames).toHaveLength(128);
  });

  test("a large result stays inline, and one beyond the context keeps both ends", async () => {
    const { model, turn } = await startLibrary();
    const tools = [
      notingTool("large", () => "word ".repeat(20_000)),
      notingTool("huge", () => `START${"x ".repeat(5e6)}END`),
    ];
    model.enqueue(callsTo("large"), "Done.", callsTo("huge"), "Done.");
    await turn("Go", { tools, sessionId: undefined });
    await turn("Go", { tools, sessionId: undefined });
    expect(model.requests[1].toolResults[0].trim()).toHaveLength(99_999);
    expect(model.requests[3].toolResults[0]).toMatch(
      /^START[x ]+\n\[\d+ bytes left out to fit the context]\n[x ]+END$/,
    );
  });

  test("a model that reuses one call id has each call run once", async () => {
    const { model, turn } = await startLibrary();
    const tool = notingTool("echo", ({ n }) => `got ${n}`);
    const call = (n) => ({ name: "echo", id: "call_0", args: { n } });
    model.enqueue({ toolCalls: [call(1), call(2)] }, { toolCalls: [call(3)] }, "Done.");
    await turn("Go", { tools: [tool] });
    expect(tool.calls).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }]);
  });

  test("arguments are prepared, and a throw becomes an error result", async () => {
    const { model, turn } = await startLibrary();
    const tool = notingTool("fragile", ({ path }) => Promise.reject(new Error(`No ${path}`)), {
      prepareArguments: ({ file }) => ({ path: file }),
    });
    model.enqueue({ toolCalls: [{ name: "fragile", args: { file: "a.txt" } }] }, "Sorry.");
    const { messages } = await turn("Go", { tools: [tool] });
    expect(messages[1]).toMatchObject({ text: "No a.txt", isError: true });
    expect(model.requests[1].toolResults).toEqual(["No a.txt"]);
  });
});

describe("for the official SDK", () => {
  const invocation = (toolCallId) => ({ sessionId: "s", toolCallId });

  test("a session completes a tool-calling turn with our proxy and our converted tools", async () => {
    const model = await startModel();
    onTestFinished(model.close);
    const proxy = await createCopilotByokProxy(
      await resolveCopilotProvider({ model: byokModel(model), resolvedApiKey: BYOK_KEY }),
    );
    onTestFinished(proxy.close);
    const { tools } = await convertOpenClawToolsToSdkTools([
      notingTool("add", ({ a, b }) => String(a + b)),
    ]);
    const client = new CopilotClient({
      baseDirectory: await scratchDir("sdk"),
      useLoggedInUser: false,
    });
    onTestFinished(() => client.stop());
    model.enqueue(
      { toolCalls: [{ name: "add", args: { a: 2, b: 3 } }] },
      ({ toolResults }) => `It is ${toolResults[0]}.`,
    );
    const session = await client.createSession({
      model: "m1",
      provider: proxy.provider,
      tools,
      availableTools: ["custom:*"],
    });
    expect((await session.sendAndWait({ prompt: "2 + 3?" })).data.content).toBe("It is 5.");
    expect(model.requests[0].bearerToken).toBe(BYOK_KEY);
  });

  test("a declaration keeps the schema's key order and gains a root type", async () => {
    const parameters = {
      properties: { zebra: { type: "string" }, apple: { type: "number" } },
      required: ["zebra"],
    };
    const { handler: _, ...declaration } = await convertOpenClawToolToSdkTool(
      notingTool("find", undefined, { parameters }),
    );
    expect(JSON.stringify(declaration.parameters)).toBe(
      JSON.stringify({ ...parameters, type: "object" }),
    );
    expect(declaration).toMatchObject({
      name: "find",
      overridesBuiltInTool: true,
      skipPermission: true,
    });
  });

  test("results keep text, images and failure", async () => {
    const image = { type: "image", data: "AAAA", mimeType: "image/png" };
    const content = [{ type: "text", text: "one" }, image, { type: "text", text: "two" }];
    const tool = await convertOpenClawToolToSdkTool(
      notingTool("mixed", () => ({ content, isError: true })),
    );
    expect(await tool.handler({}, invocation("1"))).toEqual({
      resultType: "failure",
      textResultForLlm: "one\ntwo",
      error: "one\ntwo",
      binaryResultsForLlm: [image],
    });
  });

  test("converted tools share one call order, and a repeated request runs once", async () => {
    const order = [];
    const { tools } = await convertOpenClawToolsToSdkTools(timedTools(order));
    await Promise.all([...tools, ...tools].map((tool) => tool.handler({}, invocation(tool.name))));
    expect(order).toEqual(EXPECTED_ORDER);
  });

  test("a single malformed tool rejects with its reason", async () => {
    await expect(convertOpenClawToolToSdkTool({ name: "idle" })).rejects.toMatchObject({
      code: "COPILOT_TOOL_INVALID",
      message: expect.stringContaining("execute"),
    });
  });
});
