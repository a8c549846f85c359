// Removes the runtime session of a chat that OpenClaw resets, rewinds or deletes.
import { resolveAgentDir } from "openclaw/plugin-sdk/agent-scope-runtime";
import { CopilotError } from "../lib/index.cjs";
import type { PreparedReset, SessionLocation } from "../lib/index.cjs";
import { resolveSessionAgentId } from "./openclaw/agents.js";
import type { LazyPool } from "./pool.js";
import { publishedPools } from "./published-pools.js";
import type { PublishedPool } from "./published-pools.js";
import type { HarnessParams, HostConfig } from "./types.js";

export async function resetSession(
  pool: LazyPool,
  config: HostConfig,
  { sessionId, ...session }: HarnessParams<"reset">,
): Promise<void> {
  if (!sessionId) return;
  const location = locate(config, session, sessionId);
  await withOwners(pool, async (owners) => {
    for (const owner of owners) await owner.reset(location);
  });
}

/** Ties the removal to the host's transaction, which `run` carries out. */
export function withSessionRemoval<Result>(
  pool: LazyPool,
  config: HostConfig,
  session: HarnessParams<"withSessionContextReset">,
  run: (mutation: Pick<PreparedReset, "commit" | "rollback">) => Promise<Result>,
): Promise<Result> {
  const sessionIds = new Set([session.sessionId, session.previousSessionId ?? session.sessionId]);
  return withOwners(pool, async (owners) => {
    const resets: PreparedReset[] = [];
    try {
      for (const sessionId of sessionIds) {
        const location = locate(config, session, sessionId);
        for (const owner of owners) resets.push(await owner.prepareReset(location));
      }
      session.assertCurrent();
      return await run({
        commit() {
          session.assertCurrent();
          for (const reset of resets) reset.commit();
        },
        rollback() {
          for (const reset of resets) reset.rollback();
        },
      });
    } finally {
      for (const reset of resets) await reset.release();
    }
  });
}

/** Any live pool may have the session attached. With none, only its files are left to remove. */
async function withOwners<Result>(
  pool: LazyPool,
  work: (owners: PublishedPool[]) => Promise<Result>,
): Promise<Result> {
  const live = publishedPools();
  if (live.length > 0) return work(live);
  try {
    return await pool.borrow((borrowed) => work([borrowed]));
  } catch (error) {
    // OpenClaw calls every harness for every removal, so a missing binary must not fail the removal.
    if (error instanceof CopilotError && error.code === "COPILOT_BINARY_MISSING") return work([]);
    throw error;
  }
}

function locate(
  config: HostConfig,
  session: { agentId?: string; sessionKey?: string },
  sessionId: string,
): SessionLocation {
  const agentId = session.agentId ?? resolveSessionAgentId({ config, ...session });
  return { agentId, agentDir: resolveAgentDir(config, agentId), sessionId };
}
