// Prints the answer of a worker thread, then that of the main thread once the worker has ended.
import { once } from "node:events";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import * as library from "@openclaw/copilot";
import { runTurn } from "./turn.cjs";

if (isMainThread) {
  const worker = new Worker(new URL(import.meta.url));
  const [[inWorker]] = await Promise.all([once(worker, "message"), once(worker, "exit")]);
  console.log(JSON.stringify({ inWorker, afterwards: await runTurn(library) }));
} else {
  parentPort.postMessage(await runTurn(library));
}
