// The files that we and the runtime keep.
import { existsSync } from "node:fs";
import { rm, rmdir } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { resolveStateDir } from "openclaw/plugin-sdk/state-paths";
import { resolveCopilotAuth } from "../../lib/index.cjs";
import type { CopilotClientPool } from "../../lib/index.cjs";
import type { Agent } from "./agent.js";
import { askGatewayForPool } from "./gateway-pool.js";

/** Version 0.1.0 let the runtime cache here. GitHub's own CLI may keep other files beside these. */
const SHARED_CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "copilot");
const CACHED = ["copilot-user-cache.json", "copilot-user-cache.json.lock"];

export async function findFiles(agents: Agent[]): Promise<string[]> {
  const homes = await Promise.all(
    agents.map(
      async ({ agentId, agentDir }) =>
        (await resolveCopilotAuth({ agentId, agentDir })).copilotHome,
    ),
  );
  const others = [
    join(resolveStateDir(), "npm-runtime/copilot"),
    ...CACHED.map((name) => join(SHARED_CACHE, name)),
  ];
  return [...homes, ...others].filter((path) => existsSync(path));
}

/** Throws if a purge would lose messages, or be undone by a running gateway. */
export async function checkPurge(agents: Agent[], pool: CopilotClientPool): Promise<void> {
  for (const { agentId, agentDir } of agents) {
    const count = await pool.countUnwritten({ agentId, agentDir });
    if (count > 0) {
      throw new Error(
        `Agent ${agentId} has messages that are not in OpenClaw's transcript yet (${count}), and a purge would lose them. Send each chat that had a failed write one more message, or leave out --purge.`,
      );
    }
  }
  // A gateway that has not loaded the plugin refuses the question, and holds none of our files.
  const stats = await askGatewayForPool().catch(() => null);
  if (stats?.runtimes.length) {
    throw new Error(
      "The gateway is using these files. Stop it with `openclaw gateway stop`, and run this again.",
    );
  }
}

/** Returns a warning for each login that could not be removed. */
export async function purge(
  agents: Agent[],
  pool: CopilotClientPool,
  files: string[],
): Promise<string[]> {
  // A turn may have run while the user read the change.
  await checkPurge(agents, pool);
  const warnings: string[] = [];
  // A login is in the system's keychain, and only its home says which one it is.
  for (const { agentId, agentDir } of agents) {
    const { copilotHome } = await resolveCopilotAuth({ agentId, agentDir });
    if (!files.includes(copilotHome)) continue;
    await pool.logout({ agentId, agentDir }).catch(({ message }: Error) => {
      warnings.push(`If agent ${agentId} had a login, it is still in the keychain: ${message}`);
    });
  }
  await pool.dispose();
  for (const path of files) await rm(path, { recursive: true, force: true });
  // It fails unless the folder is empty.
  await rmdir(SHARED_CACHE).catch(() => {});
  return warnings;
}
