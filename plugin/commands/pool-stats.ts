import type { PoolStats } from "../../lib/index.cjs";
import { publishedPools } from "../published-pools.js";

export const POOL_STATS_METHOD = "copilot.stats";
/** The stats name auth profiles and quote errors of every chat. */
export const POOL_STATS_SCOPE = "operator.admin" as const;

/** The combined stats of this process's pools. There are two while a reload is under way. */
export async function readPoolStats(): Promise<PoolStats> {
  const all = await Promise.all(publishedPools().map((pool) => pool.stats()));
  return {
    runtimes: all.flatMap(({ runtimes }) => runtimes),
    attachedSessions: all.reduce((sum, { attachedSessions }) => sum + attachedSessions, 0),
    activeTurns: all.reduce((sum, { activeTurns }) => sum + activeTurns, 0),
    recentTurns: all
      .flatMap(({ recentTurns }) => recentTurns)
      .sort((a, b) => a.endedAt - b.endedAt),
  };
}
