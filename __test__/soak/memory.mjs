// Follows the resident memory of a pool's runtime processes, through `ps`.
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const INTERVAL_MS = 500;

/** `stop()` takes a last sample, and resolves with the `peak` and `last` sums in MB. */
export function watchRuntimeMemory(pool) {
  const memory = { peak: 0, last: 0 };
  const stopped = new AbortController();
  const sample = async () => {
    memory.last = await residentMegabytes((await pool.stats()).runtimes.map(({ pid }) => pid));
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

async function residentMegabytes(pids) {
  // All processes are listed, because `ps -p` fails for one that a fault has just killed.
  const { stdout } = await promisify(execFile)("ps", ["-A", "-o", "pid=,rss="]);
  const kibibytes = [...stdout.matchAll(/(\d+) +(\d+)/g)]
    .filter(([, pid]) => pids.includes(Number(pid)))
    .reduce((sum, [, , rss]) => sum + Number(rss), 0);
  return Math.round((kibibytes * 1024) / 1e6);
}
