// What channels and other plugins want the model told. The host exports no reader for a channel's part.
import { getPluginRuntimeGatewayRequestScope } from "openclaw/plugin-sdk/plugin-runtime";
import type { HostConfig } from "../types.js";

export { listRegisteredPluginAgentPromptGuidance } from "openclaw/plugin-sdk/plugin-runtime";

export interface ChannelHints {
  messageToolHints: string[];
  /** In lower case. */
  capabilities: string[];
  reactions?: string;
}

export function readChannelHints(
  channel: string,
  cfg: HostConfig,
  accountId?: string,
): ChannelHints {
  const channels = getPluginRuntimeGatewayRequestScope()?.pluginRegistry?.channels;
  const prompt = channels?.find(({ plugin }) => plugin.id === channel)?.plugin.agentPrompt;
  const query = { cfg, accountId };
  const capabilities = prompt?.messageToolCapabilities?.(query) ?? [];
  return {
    messageToolHints: prompt?.messageToolHints?.(query) ?? [],
    capabilities: capabilities.map((name) => name.toLowerCase()),
    reactions: prompt?.reactionGuidance?.(query)?.level,
  };
}
