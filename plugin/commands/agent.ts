// The agent that a command is about.
import {
  listAgentIds,
  resolveAgentDir,
  tryResolveDefaultAgentId,
} from "openclaw/plugin-sdk/agent-scope-runtime";
import type { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry";
import type { HostConfig } from "../types.js";

export interface CommandContext {
  config: HostConfig;
  /** OpenClaw's own answers on default models, allowlists and runtimes. */
  rules: OpenClawPluginApi["runtime"]["modelConfig"];
}

export interface Agent extends CommandContext {
  agentId: string;
  agentDir: string;
}

export function selectAgent(
  { config, rules }: CommandContext,
  requestedId: string | undefined,
): Agent {
  const known = listAgentIds(config);
  const agentId = requestedId?.trim().toLowerCase() ?? tryResolveDefaultAgentId(config);
  if (agentId === undefined || !known.includes(agentId)) {
    const cause =
      agentId === undefined ? "No agent is the default" : `There is no agent "${agentId}"`;
    throw new Error(`${cause}. Pass --agent with one of: ${known.join(", ")}.`);
  }
  return { config, rules, agentId, agentDir: resolveAgentDir(config, agentId) };
}
