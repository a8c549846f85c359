// Turns whose tools or delivery depend on who started them.
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { useHost } from "../rig/host.mjs";
import { listen } from "../rig/loopback.mjs";
import { sendJson } from "../rig/reply.mjs";
import { until } from "../rig/wait.mjs";
import { GUEST, OWNER } from "../rig/witness.mjs";
import { callTool, configureForTest, newChatId, post } from "./support.mjs";

const host = useHost();

test("an MCP server that a plugin connects per sender is called with each sender's key", async () => {
  const servers = { mail: { transport: "streamable-http", url: await startMailServer() } };
  await configureForTest(host, { mcp: { servers } }, { mcp: null });
  const chat = newChatId();

  for (const sender of [OWNER, GUEST]) {
    await post(host, { chat, sender }, [callTool("mail__inbox"), "Done."]);
    expect(host.model.requests.at(-1).toolResults.at(-1)).toContain(`Mail for ${sender}`);
  }
});

test("a heartbeat reaches the owner only when the model has something to say", async () => {
  const { model, witness } = host;
  // OpenClaw offers `heartbeat_respond` where replies go by tool.
  const beating = (heartbeat, messages) => ({ agents: { defaults: { heartbeat } }, messages });
  await configureForTest(
    host,
    beating({ every: "24h", target: "post", to: OWNER }, { visibleReplies: "message_tool" }),
    beating({ every: "0m", target: null, to: null }, null),
  );
  const respond = (args) => ({
    toolCalls: [{ name: "heartbeat_respond", args: { summary: "Checked", ...args } }],
  });

  for (const reply of [
    respond({ outcome: "no_change", notify: false }),
    respond({ outcome: "needs_attention", notify: true, notificationText: "The oven is on." }),
  ]) {
    model.reset();
    model.enqueue(reply);
    model.respondWith("I have checked.");
    const { status, reason } = await until(beatIfIdle, { timeoutMs: 30_000, intervalMs: 200 });
    expect(status, reason).toBe("ran");
    expect(model.requests[0].runtime).toBe("copilot");
  }

  expect(await witness.saw("delivery")).toMatchObject([{ to: OWNER, text: "The oven is on." }]);
});

/** OpenClaw skips a heartbeat while any other turn is running. */
async function beatIfIdle() {
  const beat = await host.witness.call("heartbeat", { reason: "manual" });
  return beat.reason !== "requests-in-flight" && beat;
}

/** An MCP server whose one tool names the owner of the key that it was called with. */
async function startMailServer() {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const { id, method, params } = JSON.parse(await readText(request));
    if (id === undefined) return void response.writeHead(202).end();
    const owner = request.headers.authorization?.replace("Bearer key-of-", "");
    const results = {
      initialize: {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: "mail", version: "1" },
      },
      "tools/list": { tools: [{ name: "inbox", inputSchema: { type: "object" } }] },
      "tools/call": { content: [{ type: "text", text: `Mail for ${owner}` }] },
    };
    sendJson(response, 200, { jsonrpc: "2.0", id, result: results[method] ?? {} });
  });
  const { port, close } = await listen(server);
  onTestFinished(close);
  return `http://127.0.0.1:${port}/mcp`;
}
