// What the harness and the commands both read from OpenClaw's config.
import type { HostConfig } from "./types.js";

export function enabledMcpServers(config: HostConfig | undefined): string[] {
  return Object.entries(config?.mcp?.servers ?? {})
    .filter(([, server]) => server.enabled !== false)
    .map(([name]) => name);
}
