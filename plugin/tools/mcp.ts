// MCP tools, from the host's own clients and under its policy. No server is ever handed to the runtime.
import {
  embeddedAgentLog,
  materializeRequesterScopedMcpToolsForHarnessRun,
  normalizeAgentRuntimeTools,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Run } from "../attempt/scope.js";
import type { McpApprovalRequest } from "../openclaw/configured-mcp.js";
import { OPTIONAL } from "../openclaw/optional.js";
import type { ToolOptions } from "../openclaw/tools.js";
import type { Attempt, HostTool } from "../types.js";
import { askToCall } from "./mcp-approval.js";

export async function connectMcpTools(
  run: Run,
  options: ToolOptions,
  existing: HostTool[],
): Promise<HostTool[]> {
  const { attempt, workspace } = run;
  if (!mayUseMcp(attempt)) return [];
  const reservedToolNames = [
    ...existing.map(({ name }) => name),
    ...(attempt.clientTools ?? []).map((tool) => tool.function.name),
  ];
  const chat = {
    sessionId: attempt.sessionId,
    sessionKey: attempt.sessionKey,
    agentId: run.agentId,
    agentDir: run.agentDir,
    workspaceDir: workspace.dir,
    cfg: attempt.config,
    manifestRegistry: manifestsOf(attempt),
    toolOverrides: attempt.toolOverrides,
    toolsAllow: attempt.toolsAllow,
    // Without this, none of the conversation's policy is applied.
    policyContext: {
      ...options,
      config: attempt.config,
      agentId: attempt.sandboxAgentId ?? run.agentId,
      sandboxToolPolicy: workspace.sandbox?.tools,
    },
    // As on the built-in runtime, a tool needs no annotations to be used. Only the mode `prompt` asks.
    autoApproveCodexAppServerApprovals: true,
    requestInteractiveCodexApproval: (request: McpApprovalRequest) => askToCall(run, request),
    warn: (message: string) => embeddedAgentLog.warn(message),
  };

  const shared = await (
    await OPTIONAL.configuredMcp.load()
  )?.materializeStaticMcpToolsForHarnessRun({
    ...chat,
    reservedToolNames,
  });
  if (shared) run.defer(shared.dispose);
  // It also counts the tools that policy denies on purpose, so it is not for the model.
  if (shared?.diagnosticNotice) embeddedAgentLog.debug(shared.diagnosticNotice);

  const ofSender = await materializeRequesterScopedMcpToolsForHarnessRun({
    ...chat,
    reservedToolNames: [...reservedToolNames, ...(shared?.tools ?? []).map(({ name }) => name)],
    requesterSenderId: attempt.senderId,
    agentAccountId: attempt.agentAccountId,
    messageChannel: attempt.messageChannel ?? attempt.messageProvider,
  });
  if (ofSender) run.defer(ofSender.dispose);

  const tools = normalizeAgentRuntimeTools({
    ...attempt,
    tools: [...(shared?.tools ?? []), ...(ofSender?.tools ?? [])],
    workspaceDir: workspace.dir,
    modelApi: attempt.model.api,
  });
  return attempt.hostCapabilities.bindToolSurface(tools, { cwd: workspace.cwd });
}

/** False where a server would be started in vain. An MCP tool's name has `__` in it. */
function mayUseMcp(attempt: Attempt): boolean {
  const { config, forceRestartSafeTools, toolsAllow } = attempt;
  const mayMatch = (name: string): boolean =>
    /__|\*|^bundle-mcp$|^group:plugins$/i.test(name.trim());
  if (forceRestartSafeTools || (toolsAllow && !toolsAllow.some(mayMatch))) return false;
  const plugins = manifestsOf(attempt)?.plugins;
  const mayBringServers =
    plugins?.some(({ format, mcpServers }) => format === "bundle" || mcpServers) ?? true;
  // A chat can switch on a server that the config disables.
  return mayBringServers || Object.keys(config?.mcp?.servers ?? {}).length > 0;
}

/** Those of all plugins, if the host has read them for this turn. */
function manifestsOf({ preparedModelRuntime }: Attempt) {
  const snapshot = preparedModelRuntime?.metadataSnapshot;
  return snapshot?.pluginIds ? undefined : snapshot?.manifestRegistry;
}
