// Runs the programs that the tasks need. Like all set-up code, it has to work on Node 20.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter } from "node:path";

const HEARTBEAT_MS = 15_000;

/** A failure that its message explains in full, so that no stack is printed. */
export class TaskError extends Error {}

/** With `capture`, resolves with stdout instead of showing it. `ifMissing` says what to install. */
export async function run(program, args, { cwd, env, capture = false, ifMissing } = {}) {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["inherit", capture ? "pipe" : "inherit", "inherit"],
    // On Windows, npm and the programs that it installs are batch files.
    shell: process.platform === "win32",
  });
  let stdout = "";
  child.stdout?.setEncoding("utf8").on("data", (text) => (stdout += text));
  const [code, signal] = await once(child, "close").catch((error) => {
    if (error.code !== "ENOENT") throw error;
    throw new TaskError(ifMissing ?? `${program} is not on PATH.`);
  });
  if (code !== 0) throw new TaskError(`${program} ${args.join(" ")} failed (${signal ?? code}).`);
  return stdout;
}

export function cargo(args, options) {
  const ifMissing = "Building needs Rust, and cargo is not on PATH: see https://rustup.rs";
  return run("cargo", args, { ...options, ifMissing });
}

/** Announces a long step and shows that it is alive, on stderr since `npm pack` owns stdout. */
export async function step(title, work) {
  const start = Date.now();
  console.error(`> ${title}`);
  const heartbeat = setInterval(
    () => console.error(`  ${title}: ${Math.round((Date.now() - start) / 1000)} s so far`),
    HEARTBEAT_MS,
  );
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
  }
}

export function prependToPath(dir) {
  process.env.PATH = `${dir}${delimiter}${process.env.PATH}`;
}
