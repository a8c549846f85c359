import { resolveSandboxContext, resolveUserPath } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Attempt } from "../types.js";

export interface Workspace {
  /** The agent's own workspace, which subagents inherit. */
  original: string;
  /** What the tools see: the original, or the sandbox's copy. */
  dir: string;
  cwd: string;
  sandbox?: NonNullable<Attempt["sandbox"]>;
}

export async function resolveWorkspace(attempt: Attempt, sessionKey: string): Promise<Workspace> {
  const { config, execOverrides, sandboxAgentId = attempt.agentId } = attempt;
  const original = resolveUserPath(attempt.workspaceDir);
  const cwd = attempt.cwd ? resolveUserPath(attempt.cwd) : original;
  // The host passes `null` when it has found that there is no sandbox.
  const sandbox =
    attempt.sandbox === undefined
      ? await resolveSandboxContext({
          config,
          execOverrides,
          sessionKey,
          agentId: sandboxAgentId,
          workspaceDir: original,
        })
      : attempt.sandbox;
  if (!sandbox?.enabled) return { original, dir: original, cwd };

  if (cwd !== original) {
    throw new Error("A sandboxed turn runs in the agent's workspace, and cannot be given a cwd.");
  }
  const dir =
    sandbox.workspaceAccess === "rw" ? original : (sandbox.workspaceCwd ?? sandbox.workspaceDir);
  return { original, dir, cwd: dir, sandbox };
}
