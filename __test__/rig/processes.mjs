// Looks at processes through `ps`: `await descendants(gateway.pid)` gives [{ pid, parent, command }],
// and `await runtimeProcesses(pid)` only the Copilot runtimes among them.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { until } from "./wait.mjs";

const GRACE_MS = 20_000;

async function livingProcesses() {
  const listing = promisify(execFile)("ps", ["-Aww", "-o", "pid=,ppid=,stat=,args="], {
    maxBuffer: Infinity,
  });
  const { stdout } = await listing;
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm)]
    .map(([, pid, parent, command]) => ({ pid: Number(pid), parent: Number(parent), command }))
    .filter(({ pid }) => pid !== listing.child.pid);
}

export async function descendants(ancestor = process.pid) {
  const all = await livingProcesses();
  const below = (pid) =>
    all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...below(child.pid)]);
  return below(ancestor);
}

export async function runtimeProcesses(ancestor) {
  return (await descendants(ancestor)).filter(({ command }) => /copilot-runtime\b/.test(command));
}

/** False for a zombie too, which a container's first process may never collect. */
export async function isAlive(pid) {
  return (await livingProcesses()).some((living) => living.pid === pid);
}

/** Signals a process that the rig started and waits for its end, by force if it takes too long. */
export async function endProcess(pid, signal = "SIGTERM") {
  try {
    process.kill(pid, signal);
    await until(async () => !(await isAlive(pid)), { timeoutMs: GRACE_MS, intervalMs: 100 });
  } catch (error) {
    if (error.code === "ESRCH") return;
    if (signal === "SIGKILL") throw error;
    await endProcess(pid, "SIGKILL");
  }
}
