import { readFileSync } from "node:fs";

/** This machine, as napi-rs names its targets. */
export function platformName(): string {
  const base = `${process.platform}-${process.arch}`;
  if (process.platform === "win32") return `${base}-msvc`;
  if (process.platform === "linux") return `${base}-${runsOnMusl() ? "musl" : "gnu"}`;
  return base;
}

/** `process.report` would tell too, but takes tens of milliseconds and may look up host names. */
function runsOnMusl(): boolean {
  try {
    return readFileSync("/proc/self/maps", "latin1").includes("/ld-musl-");
  } catch {
    // Some sandboxes mount no /proc, and glibc is the likelier.
    return false;
  }
}
