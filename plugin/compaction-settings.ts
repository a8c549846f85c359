import type { InfiniteSessionConfig } from "../lib/index.cjs";
import type { HostConfig } from "./types.js";

/**
 * OpenClaw flushes memory and then asks for a compaction, before a turn. So the library compacts only what would not
 * fit the model at all.
 */
export function compactionSettings(config: HostConfig | undefined): InfiniteSessionConfig {
  const { enabled, keepRecentTokens } = config?.agents?.defaults?.compaction ?? {};
  return {
    enabled,
    keepRecentTokens,
    backgroundCompactionThreshold: 1,
    bufferExhaustionThreshold: 1,
  };
}
