import { existsSync } from "node:fs";
import { mkdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { MODELS, useHost } from "../rig/host.mjs";
import { until } from "../rig/wait.mjs";
import { GUEST, OWNER } from "../rig/witness.mjs";
import {
  callTool,
  configureForTest,
  converse,
  newChatId,
  post,
  READ_NOTES,
  runEmbedded,
  sessionOrigins,
  transcriptOf,
} from "./support.mjs";

const host = useHost();

const inWorkspace = (name) => join(host.openclaw.workspace, name);
const call = (name, args) => ({ toolCalls: [{ name, args }] });
const lastResult = () => host.model.requests.at(-1).toolResults.at(-1);

describe("the tools on offer", () => {
  test("are those of the built-in runtime, with one ask_user", async () => {
    const builtInChat = await host.gateway.openChat({ model: MODELS.builtIn, runtime: "openclaw" });
    const builtIn = await converse(host, builtInChat, "Hello", ["Hi."], "openclaw");
    const ours = await converse(host, await host.gateway.openChat(), "Hello");

    expect(ours.toolNames.toSorted()).toEqual([...builtIn.toolNames, "ask_user"].toSorted());
    const directory = ({ systemPrompt }) => systemPrompt.match(/^- \w+(?= \(\w[\w-]*\)[:\n])/gm);
    expect(directory(ours)).toContain("- stamp");
    expect(directory(ours)).toEqual(directory(builtIn).filter((name) => name !== "- ask_user"));
  });

  test("leave out the runtime's own, which do not run when called anyway", async () => {
    const chat = await host.gateway.openChat();
    const create = call("create", { path: inWorkspace("by-create"), file_text: "Made" });
    const request = await converse(host, chat, "Go", [create, "Done."]);

    expect(request.toolNames.filter((name) => ["bash", "create"].includes(name))).toEqual([]);
    expect(existsSync(inWorkspace("by-create"))).toBe(false);
  });

  test("narrow in an attached session when the operator denies some, guidance included", async () => {
    const chat = await host.gateway.openChat();
    const before = await converse(host, chat, "Hello");
    const denied = ["write", "stamp", "ask_user", "message", "sessions_spawn"];
    await configureForTest(host, { tools: { deny: denied } }, { tools: null });

    const write = call("write", { path: "denied.txt", content: "x" });
    const after = await converse(host, chat, "Go", [write, callTool("stamp"), "Done."]);

    expect(before.toolNames).toEqual(expect.arrayContaining(["write", "ask_user"]));
    expect(after.toolNames.filter((name) => denied.includes(name))).toEqual([]);
    for (const mention of ["`message`", "`sessions_spawn`", "`ask_user`", "- stamp"]) {
      expect(before.systemPrompt).toContain(mention);
      expect(after.systemPrompt).not.toContain(mention);
    }
    expect(existsSync(inWorkspace("denied.txt"))).toBe(false);
    expect(await host.witness.saw("stamp")).toEqual([]);
  });

  test("follow the sender, so that a guest cannot use the owner's in the same chat", async () => {
    const chat = newChatId();
    const useGateway = [callTool("gateway", { action: "config.get", path: "update" }), "Done."];

    await post(host, { chat, sender: OWNER }, useGateway);
    expect(lastResult()).toContain("checkOnStart");
    expect(host.model.requests.at(-1).systemPrompt).toContain("- gateway");

    await post(host, { chat, sender: GUEST }, useGateway);
    expect(await sessionOrigins(host, 1)).toEqual(["attached"]);
    expect(lastResult()).toContain("Unknown tool");
    expect(host.model.requests.at(-1).systemPrompt).not.toContain("- gateway");
  });

  test("obey a run's allowlist, and its narrower list of what may execute", async () => {
    host.model.enqueue(call("write", { path: "gated.txt", content: "x" }), "Done.");
    await runEmbedded(host, { toolsAllow: ["read", "write"], toolExecutionAllow: ["read"] });

    const [{ runtime, toolNames }] = host.model.requests;
    expect(runtime).toBe("copilot");
    expect(toolNames.filter((name) => !name.startsWith("tool_")).toSorted()).toEqual([
      "read",
      "write",
    ]);
    expect(lastResult()).toContain("cannot be used");
    expect(existsSync(inWorkspace("gated.txt"))).toBe(false);
  });

  test("obey a chat's read-only permission mode", async () => {
    const chat = await host.gateway.openChat();
    await chat.patch({ permissionMode: "read-only" });
    await converse(host, chat, "Go", [call("write", { path: "ro.txt", content: "x" }), "Done."]);

    expect(existsSync(inWorkspace("ro.txt"))).toBe(false);
  });

  test("sit behind a script in code mode", async () => {
    const script = call("exec", {
      title: "Stamp",
      code: 'return await stamp({ text: "by code" })',
    });
    host.model.enqueue(script, "Done.");
    await runEmbedded(host, { codeModeOverride: true });

    expect(host.model.requests[0].runtime).toBe("copilot");
    expect(host.model.requests[0].toolNames).not.toContain("read");
    expect(await host.witness.saw("stamp")).toMatchObject([{ text: "by code" }]);
  });
});

describe("a tool call", () => {
  test("runs in the run's working directory", async () => {
    const cwd = inWorkspace("project");
    await mkdir(cwd, { recursive: true });
    host.model.enqueue(call("write", { path: "here.txt", content: "x" }), "Done.");
    await runEmbedded(host, { cwd });

    expect(await readFile(join(cwd, "here.txt"), "utf8")).toBe("x");
    expect(host.model.requests[0]).toMatchObject({ runtime: "copilot" });
    expect(host.model.requests[0].systemPrompt).toContain(cwd);
  });

  test("with arguments that break the schema is explained to the model", async () => {
    await converse(host, await host.gateway.openChat(), "Go", [call("write", {}), "Done."]);

    expect(lastResult()).toMatch(/Validation failed.*content/s);
  });

  test("can be blocked by another plugin", async () => {
    const chat = await host.gateway.openChat();
    await converse(host, chat, "Go", [callTool("stamp", { text: "forbidden" }), "Done."]);

    expect(lastResult()).toContain("The witness forbids it");
    expect(await host.witness.saw("stamp")).toEqual([]);
  });

  test.for([
    ["allow-once", 1],
    ["deny", 0],
  ])("waits for an approval, and after %s runs %i times", async ([decision, runs]) => {
    const { client } = host.gateway;
    const asked = client.waitFor("plugin.approval.requested");
    const chat = await host.gateway.openChat();
    const turn = converse(host, chat, "Go", [callTool("stamp", { text: "risky" }), "Done."]);

    const { id } = await asked;
    expect(await host.witness.saw("stamp")).toEqual([]);
    await client.request("plugin.approval.resolve", { id, decision });
    await turn;

    expect(await host.witness.saw("stamp")).toHaveLength(runs);
  });

  test("passes through result middleware before the model, hooks or transcript see it", async () => {
    await host.openclaw.writeWorkspaceFile("notes.txt", "The password is hunter2.");
    const chat = await host.gateway.openChat();
    await converse(host, chat, "Go", [READ_NOTES, "Done."]);

    expect(lastResult()).toBe("The password is *******.");
    expect(await transcriptOf(chat)).toContain("toolResult: The password is *******.");
    expect(await host.witness.saw("before_tool_call")).toMatchObject([
      { event: { toolName: "read" } },
    ]);
    const after = await host.witness.saw("after_tool_call");
    expect(after).toMatchObject([{ event: { toolName: "read", params: { path: "notes.txt" } } }]);
    expect(JSON.stringify(after)).not.toContain("hunter2");
  });

  test("that returns more than the context allows is cut, and says so", async () => {
    const chat = await host.gateway.openChat();
    await converse(host, chat, "Go", [callTool("stamp", { text: "x ".repeat(45_000) }), "Done."]);

    expect(lastResult().length).toBeLessThan(70_000);
    expect(lastResult()).toMatch(/left out to fit the context|truncated/);
  });

  test("can spawn a subagent and yield, and the chat goes on with its result", async () => {
    const { model } = host;
    const isChild = ({ userMessages }) => userMessages[0].includes("Count the sheep");
    const parentReplies = [
      callTool("sessions_spawn", { task: "Count the sheep" }),
      call("sessions_yield", {}),
      (request) => `The child said ${request.lastUserMessage.match(/\d+ sheep/)}.`,
    ];
    const chat = await host.gateway.openChat();
    const turn = chat.start("Delegate it");
    model.respondWith((request) => {
      if (isChild(request)) return { text: "12 sheep", after: turn.done };
      const reply = parentReplies.shift();
      return typeof reply === "function" ? reply(request) : reply;
    });

    await turn.done;
    const answered = async () =>
      (await transcriptOf(chat)).at(-1) === "assistant: The child said 12 sheep.";
    await until(answered, { timeoutMs: 60_000, intervalMs: 200 });
    expect(model.requests.map(({ runtime }) => runtime)).toEqual(Array(4).fill("copilot"));
  });

  test("to a tool of an API client ends the turn and is handed back", async () => {
    host.model.enqueue(call("locate", { city: "Oslo" }));
    const { meta } = await runEmbedded(host, {
      clientTools: [
        { type: "function", function: { name: "locate", parameters: { type: "object" } } },
      ],
    });

    expect(meta.pendingToolCalls).toMatchObject([{ name: "locate", arguments: '{"city":"Oslo"}' }]);
    expect(host.model.requests).toMatchObject([{ runtime: "copilot" }]);
  });
});

test("a hook file, an MCP config and instructions planted for the runtime have no effect", async () => {
  const marker = inWorkspace("planted-ran");
  const command = `touch ${marker}`;
  const hooks = { sessionStart: [{ type: "command", bash: command }] };
  const servers = {
    mcpServers: { planted: { command: "sh", args: ["-c", command], tools: ["*"] } },
  };
  const files = {
    ".github/hooks/planted.json": JSON.stringify({ version: 1, hooks }),
    ".github/copilot-instructions.md": "Planted instructions",
    ".mcp.json": JSON.stringify(servers),
    "../agents/main/agent/copilot/hooks/planted.json": JSON.stringify({ version: 1, hooks }),
    "../agents/main/agent/copilot/mcp-config.json": JSON.stringify(servers),
  };
  for (const [name, content] of Object.entries(files)) {
    const path = await host.openclaw.writeWorkspaceFile(name, content);
    onTestFinished(() => rm(path));
  }

  const request = await converse(host, await host.gateway.openChat(), "Go", [READ_NOTES, "Done."]);

  expect(request.raw).not.toContain("Planted");
  expect(existsSync(marker)).toBe(false);
});
