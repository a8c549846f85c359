// Whole processes and threads that use a pool, and end in every way.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { expect, onTestFinished, test } from "vitest";
import { startLibrary } from "../rig/library.mjs";
import { PACKAGE } from "../rig/package.mjs";
import { isAlive } from "../rig/processes.mjs";
import { until } from "../rig/wait.mjs";

/** Reports its runtime's process id from inside a turn. */
const program = (request, report, ending) => `
  require(${JSON.stringify(PACKAGE)}).createCopilotClientPool().then(async (pool) => {
    const onEvent = async ({ type }) => type === "text" && ${report}(String((await pool.stats()).runtimes[0].pid));
    await pool.runTurn({ ...${JSON.stringify(request)}, prompt: "Go", onEvent });
    ${ending}
  });`;

test.each([
  ["forgets its pool", "Done.", "", undefined],
  ["calls process.exit", "Done.", "process.exit(0)", undefined],
  ["is killed in mid-turn", { text: "Half", end: "stall" }, "", "SIGKILL"],
])("a program that %s ends, and leaves no runtime behind", async (_, reply, ending, signal) => {
  const { model, request } = await startLibrary();
  model.enqueue(reply);
  const child = spawn(
    process.execPath,
    ["--input-type=commonjs", "-e", program(request, "console.log", ending)],
    { stdio: ["ignore", "pipe", "inherit"] },
  );
  onTestFinished(() => child.kill("SIGKILL"));
  const exit = once(child, "exit");
  const pid = Number(await once(child.stdout, "data"));
  if (signal) child.kill(signal);
  expect(await exit).toEqual(signal ? [null, signal] : [0, null]);
  await until(async () => !(await isAlive(pid)), { timeoutMs: 5000 });
});

test("a worker that is terminated in mid-turn takes its runtime with it, and frees the conversation", async () => {
  const { model, request, turn } = await startLibrary();
  model.enqueue({ text: "Half", end: "stall" }, "Back.");
  const worker = new Worker(
    program(request, 'require("node:worker_threads").parentPort.postMessage', ""),
    { eval: true, execArgv: [] },
  );
  const pid = Number(await once(worker, "message"));
  await worker.terminate();
  await until(async () => !(await isAlive(pid)), { timeoutMs: 5000 });
  expect((await turn("Again")).text).toBe("Back.");
});
