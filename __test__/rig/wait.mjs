// Waiting without fixed sleeps: `await until(() => fact)` polls, and a `gate()` holds a scripted
// reply until the test calls `open()`.
import { setTimeout as sleep } from "node:timers/promises";

/** Resolves with the first truthy result of `check`. */
export async function until(check, { timeoutMs = 10_000, intervalMs = 20 } = {}) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`Still false after ${timeoutMs} ms: ${check}`);
    await sleep(intervalMs);
  }
}

/** A promise with an `open()` method that resolves it. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return Object.assign(opened, { open });
}
