// What the harness and the commands both read from OpenClaw's config.
import { inspectConfig } from "../lib/index.cjs";
import type { ConfigProblem, ConfigRoute } from "../lib/index.cjs";
import type { HostConfig } from "./types.js";

/** The agent's routes, and the problems of the whole config. */
export async function inspectAgent({
  config,
  agentId,
}: {
  config: HostConfig;
  agentId?: string;
}): Promise<{ routes: ConfigRoute[]; problems: ConfigProblem[] }> {
  const { routes, problems } = await inspectConfig(JSON.stringify(config));
  return { routes: routes.filter((route) => (route.agentId ?? agentId) === agentId), problems };
}

export function enabledMcpServers(config: HostConfig | undefined): string[] {
  return Object.entries(config?.mcp?.servers ?? {})
    .filter(([, server]) => server.enabled !== false)
    .map(([name]) => name);
}
