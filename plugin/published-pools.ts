// OpenClaw runs turns on one load of the plugin and sends commands and resets to others. The loads
// share nothing but `globalThis`, so the load that owns a pool publishes functions there.
import type { CopilotClientPool } from "../lib/index.cjs";

export type PublishedPool = Pick<CopilotClientPool, "stats" | "reset" | "prepareReset">;

/** During a reload two versions of the plugin share this key, so change it if `PublishedPool` changes. */
const KEY = Symbol.for("@openclaw/copilot/pools/v1");

function registry(): Set<PublishedPool> {
  const globals = globalThis as { [KEY]?: Set<PublishedPool> };
  return (globals[KEY] ??= new Set());
}

/** The live pools of every load on this thread. */
export function publishedPools(): PublishedPool[] {
  return [...registry()];
}

/** Returns the function that unpublishes it. */
export function publishPool(pool: CopilotClientPool): () => void {
  const closures: PublishedPool = {
    stats: () => pool.stats(),
    reset: (session) => pool.reset(session),
    prepareReset: (session) => pool.prepareReset(session),
  };
  registry().add(closures);
  return () => registry().delete(closures);
}
