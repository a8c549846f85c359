// The servers in `mcp.servers`.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { callTool } from "../host/support.mjs";
import { useHost } from "../rig/host.mjs";
import { startMcpServer, stdioServer } from "../rig/mcp-server.mjs";
import { until } from "../rig/wait.mjs";
import { compare, oursAlone } from "./parity.mjs";
import { PATIENCE } from "./side.mjs";

const host = useHost();

const logFile = () => join(host.openclaw.root, "mcp.log");
let configured;
let remote;

async function configure() {
  remote = await startMcpServer(logFile());
  const credential = {
    type: "oauth",
    provider: "notes",
    access: "of-profile",
    refresh: "r",
    expires: Date.now() + 864e5,
  };
  await host.witness.call("addAuthProfile", {
    profileId: "notes:me",
    credential,
    agentDir: host.openclaw.agentDir,
  });
  const servers = {
    local: stdioServer(logFile()),
    web: {
      ...remote.http,
      headers: { Authorization: "Bearer of-header" },
      toolFilter: { exclude: ["peek"] },
    },
    old: remote.sse,
    signed: { ...remote.http, auth: "oauth", oauth: { authProfileId: "notes:me" } },
    asking: { ...remote.http, codex: { defaultToolsApprovalMode: "prompt" } },
    off: { ...remote.http, enabled: false },
    broken: { command: process.execPath, args: ["-e", ""] },
  };
  await host.gateway.configure({ mcp: { servers }, tools: { deny: ["local__erase"] } });
}

beforeEach(() => (configured ??= configure()));
afterAll(async () => {
  await host.gateway?.configure({ mcp: null, tools: null });
  await remote?.close();
});

/** Calls each tool in one turn. Returns what the model was told, and which tools really ran. */
async function call(side, ...names) {
  await writeFile(logFile(), "");
  side.enqueue(...names.map((name) => callTool(name)));
  await side.say("ask-1");
  const told = side.lastRequest.toolResults.slice(-names.length);
  return {
    told: told.map(
      (text) => text.match(/Did \w+|You are [\w -]+|Unknown tool|not approved/)?.[0] ?? text,
    ),
    ran: (await readFile(logFile(), "utf8")).split("\n").filter(Boolean),
  };
}

/** MCP tools are offered through tool search. */
async function findOffered(side) {
  const queries = ["add", "erase", "peek"];
  side.enqueue(
    ...queries.map((query) => ({
      toolCalls: [{ name: "tool_search", args: { query, limit: 20 } }],
    })),
  );
  await side.say("ask-2");
  const { systemPrompt, toolResults } = side.lastRequest;
  const shown = [systemPrompt, ...toolResults.slice(-queries.length)].join();
  return [...new Set(shown.match(/\b(?:local|web|old|signed|off)__\w+/g))].toSorted();
}
/** Only the built-in runtime stores a call inside `tool_call`. */
const BUT_FOR_NESTED_CALLS = { transcript: null };

test("stdio, HTTP, SSE and OAuth servers answer, and a denied or filtered tool is neither offered nor run", () =>
  compare(host, {}, async (side) => {
    const allowed = await call(side, "local__add", "web__whoami", "old__peek", "signed__whoami");
    expect(allowed).toEqual({
      told: ["Did add", "You are Bearer of-header", "Did peek", "You are Bearer of-profile"],
      ran: ["add", "peek"],
    });

    const forbidden = ["local__erase", "web__peek", "off__add"];
    expect(await call(side, ...forbidden)).toEqual({
      told: Array(3).fill("Unknown tool"),
      ran: [],
    });
    const offered = await findOffered(side);
    expect(offered).toContain("local__add");
    expect(offered.filter((name) => forbidden.includes(name))).toEqual([]);

    await side.chat.patch({
      toolOverrides: { mcpServers: { off: true, old: false }, mcpToolsDeny: { local: ["add"] } },
    });
    expect(await call(side, "off__erase", "old__peek", "local__add")).toMatchObject({
      ran: ["erase"],
    });
    return { offered, ...BUT_FOR_NESTED_CALLS };
  }));

test("a server whose approval mode is prompt asks before each call", () =>
  oursAlone(host, {}, async (side) => {
    const { client } = host.gateway;
    for (const [decision, ran] of [
      ["deny", []],
      ["allow-once", ["add"]],
    ]) {
      const asked = client.waitFor("plugin.approval.requested");
      const calling = call(side, "asking__add");
      const { id, request } = await Promise.race([asked, calling]);
      expect(request.description).toContain('"add" on the server "asking"');
      await client.request("plugin.approval.resolve", { id, decision });
      expect((await calling).ran).toEqual(ran);
    }
  }));

test("a job that the agent schedules may use the same MCP tools", () =>
  compare(host, {}, async (side) => {
    const { client } = host.gateway;
    const schedule = { kind: "every", everyMs: 86_400_000 };
    const job = {
      name: side.runtime,
      schedule,
      sessionTarget: "current",
      payload: { kind: "agentTurn", message: "Go" },
    };
    side.enqueue(callTool("automations", { action: "add", job }));
    await side.say("ask-1");
    const { jobs } = await client.request("cron.list", { includeDisabled: true });
    const { id, payload } = jobs.find(({ name }) => name === job.name);
    onTestFinished(() => client.request("cron.remove", { id }));

    const inherited = payload.toolsAllow.filter((name) => name.startsWith("local__")).toSorted();
    expect(inherited).toEqual(["local__add", "local__peek", "local__whoami"]);
    return BUT_FOR_NESTED_CALLS;
  }));

test("a subagent can call an MCP tool", async () => {
  await writeFile(logFile(), "");
  const isChild = ({ text }) =>
    text.includes("[Subagent Task]") || text.includes("[Subagent Context]");
  host.model.respondWith((request) => {
    if (request.toolResults.length > 0) return "Done.";
    return isChild(request)
      ? callTool("local__add")
      : callTool("sessions_spawn", { task: "Add it" });
  });
  const chat = await host.gateway.openChat();
  await chat.send("Delegate it");
  await until(() => host.model.requests.length >= 5, PATIENCE);
  expect(await readFile(logFile(), "utf8")).toBe("add\n");
  expect(new Set(host.model.requests.map(({ runtime }) => runtime))).toEqual(new Set(["copilot"]));
});

test("a tool's sign-in link becomes a button of the reply", () =>
  compare(host, { via: "direct" }, async (side) => {
    side.enqueue(callTool("sign_in"));
    await side.say("ask-1");
    const { presentation } = (await host.witness.saw("delivery")).at(-1);
    expect(JSON.stringify(presentation)).toContain("https://notes.example/authorize");
    return { presentation, ...BUT_FOR_NESTED_CALLS };
  }));
