// Throwaway folders: `await scratchDir("name")`. Under vitest they share one root, which
// global-setup.mjs removes after the run; elsewhere the caller removes them.
import { mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

export async function scratchDir(name) {
  return realpath(await mkdtemp(join(process.env.RIG_SCRATCH ?? tmpdir(), `${name}-`)));
}
