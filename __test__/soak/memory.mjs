// Follows the resident memory of this process's runtimes, through `ps`.
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const INTERVAL_MS = 500;

/** `stop()` takes a last sample, and resolves with the `peak` and `last` sums in MB. */
export function watchRuntimeMemory() {
  const memory = { peak: 0, last: 0 };
  const stopped = new AbortController();
  const sample = async () => {
    memory.last = await residentMegabytes();
    memory.peak = Math.max(memory.peak, memory.last);
  };
  const watching = (async () => {
    while (!stopped.signal.aborted) await sleep(INTERVAL_MS).then(sample);
  })();
  return {
    async stop() {
      stopped.abort();
      await watching;
      return memory;
    },
  };
}

async function residentMegabytes() {
  // A pool's statistics would miss a runtime that has been replaced and is ending its turns.
  const { stdout } = await promisify(execFile)("ps", ["-A", "-o", "ppid=,rss=,comm="]);
  const kibibytes = [...stdout.matchAll(/(\d+) +(\d+) +.*copilot/g)]
    .filter(([, parent]) => Number(parent) === process.pid)
    .reduce((sum, [, , rss]) => sum + Number(rss), 0);
  return Math.round((kibibytes * 1024) / 1e6);
}
