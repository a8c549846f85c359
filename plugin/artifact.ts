// OpenClaw's set-up records a fingerprint of the runtime that it tested, and later checks it.
import { AgentHarnessPreflightError } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { CopilotClientPool } from "../lib/index.cjs";
import type { LazyPool } from "./pool.js";
import type { Attempt } from "./types.js";

type Artifact = NonNullable<Attempt["expectedRuntimeArtifact"]>;

export async function isInstalled(pool: LazyPool, expected: Artifact): Promise<boolean> {
  const installed = await pool.borrow(identify).catch(() => undefined);
  return installed !== undefined && isSame(installed, expected);
}

/** Hashes the runtime only for an attempt that asks, and refuses one that expects another. */
export async function attest(
  pool: CopilotClientPool,
  { captureRuntimeArtifact, expectedRuntimeArtifact: expected }: Attempt,
): Promise<Artifact | undefined> {
  if (!captureRuntimeArtifact && !expected) return undefined;
  const installed = await identify(pool);
  if (!expected || isSame(installed, expected)) return installed;
  const message = "The Copilot runtime has changed since it was verified. Run the set-up again.";
  throw new AgentHarnessPreflightError(message, { userMessage: message });
}

async function identify(pool: CopilotClientPool): Promise<Artifact> {
  const { path, fingerprint } = await pool.fingerprintRuntime();
  return { id: `copilot-runtime:${path}`, fingerprint };
}

function isSame(one: Artifact, other: Artifact): boolean {
  return one.id === other.id && one.fingerprint === other.fingerprint;
}
