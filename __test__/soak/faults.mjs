// The soak's faults, aimed at the pool's own runtimes and files.
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const pick = (random, list) => list[Math.floor(random() * list.length)];

const signalRuntime = (signal) => async (random, pool) => {
  const runtime = pick(random, (await pool.stats()).runtimes);
  if (runtime) process.kill(runtime.pid, signal);
};

const corrupt = (pattern) => (random, _, home) => {
  for (const file of globSync(join(home, pattern)).filter(() => random() < 0.2)) {
    const bytes = readFileSync(file);
    writeFileSync(
      file,
      Buffer.concat([bytes.subarray(0, random() * bytes.length), Buffer.alloc(8)]),
    );
  }
};

// A damaged log is read only after a kill, so the order matters.
const FAULTS = Object.entries({
  corruptLogs: corrupt("openclaw-runtime/session-state/*/events.jsonl"),
  kill: signalRuntime("SIGKILL"),
  corruptBindings: corrupt("bindings/*/binding.json"),
  freeze: signalRuntime("SIGSTOP"),
});

export async function injectFault(number, random, pool, home) {
  const [name, inject] = FAULTS[number % FAULTS.length];
  try {
    await inject(random, pool, home);
    return name;
  } catch (error) {
    if (!["ENOENT", "ESRCH"].includes(error.code)) throw error;
    return `${name} (target gone)`;
  }
}
