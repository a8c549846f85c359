// MCP tools, as far as OpenClaw offers them to plugins: those of servers that another plugin
// connects for each sender. No server is ever handed to the runtime.
import {
  embeddedAgentLog,
  getPluginToolMeta,
  materializeRequesterScopedMcpToolsForHarnessRun,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Run } from "../attempt/scope.js";
import { enabledMcpServers } from "../config.js";
import type { ToolOptions } from "../openclaw/tools.js";
import type { HostTool } from "../types.js";

const reportedServers = new Set<string>();

export async function connectMcpTools(
  run: Run,
  options: ToolOptions,
  existing: HostTool[],
): Promise<HostTool[]> {
  const { attempt, workspace } = run;
  const servers = enabledMcpServers(attempt.config);
  if (servers.length === 0) return [];

  const connected = await materializeRequesterScopedMcpToolsForHarnessRun({
    sessionId: attempt.sessionId,
    sessionKey: attempt.sessionKey,
    agentId: run.agentId,
    agentDir: run.agentDir,
    workspaceDir: workspace.dir,
    cfg: attempt.config,
    toolOverrides: attempt.toolOverrides,
    requesterSenderId: attempt.senderId,
    agentAccountId: attempt.agentAccountId,
    messageChannel: attempt.messageChannel ?? attempt.messageProvider,
    reservedToolNames: existing.map(({ name }) => name),
    toolsAllow: attempt.toolsAllow,
    policyContext: {
      ...options,
      config: attempt.config,
      agentId: attempt.sandboxAgentId ?? run.agentId,
      sandboxToolPolicy: workspace.sandbox?.tools,
    },
    warn: (message) => embeddedAgentLog.warn(message),
  });
  if (connected) run.defer(connected.dispose);
  const tools = connected?.tools ?? [];
  reportUnavailable(servers.filter((name) => !tools.some((tool) => isFrom(name, tool))));
  return attempt.hostCapabilities.bindToolSurface(tools, { cwd: workspace.cwd });
}

function isFrom(server: string, tool: HostTool): boolean {
  return getPluginToolMeta(tool)?.mcp?.serverName === server;
}

function reportUnavailable(servers: string[]): void {
  for (const name of servers.filter((server) => !reportedServers.has(server))) {
    reportedServers.add(name);
    embeddedAgentLog.warn(
      `The MCP server "${name}" has no tools on the copilot runtime: OpenClaw gives plugins only servers that are connected per sender. Use the built-in runtime where you need it.`,
    );
  }
}
