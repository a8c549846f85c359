// A sandbox backend that isolates nothing: it runs commands in the folder that OpenClaw gives it,
// with SANDBOX set, so that a test can tell which way they went.
import { spawnSync } from "node:child_process";

export async function createSandbox({ scopeKey, workspaceDir }) {
  return {
    id: "witness",
    runtimeId: scopeKey,
    runtimeLabel: scopeKey,
    workdir: workspaceDir,
    buildExecSpec: async ({ command, workdir = workspaceDir, env }) => ({
      argv: ["/bin/sh", "-c", command],
      cwd: workdir,
      env: { ...env, SANDBOX: "witness" },
      stdinMode: "pipe-closed",
    }),
    async runShellCommand({ script, args = [], stdin: input, allowFailure }) {
      const run = spawnSync("/bin/sh", ["-c", script, "sh", ...args], { input });
      if (run.status !== 0 && !allowFailure) throw new Error(run.stderr.toString());
      return { stdout: run.stdout, stderr: run.stderr, code: run.status };
    },
  };
}
