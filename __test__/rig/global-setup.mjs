// Vitest's global set-up. Test workers inherit its environment, and its teardown stops the
// gateways and servers and removes their folders, since vitest ends a worker without warning.
import { glob, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { isolateEnv } from "./env.mjs";
import { PID_FILE } from "./gateway.mjs";
import { endProcess } from "./processes.mjs";
import { SERVER_PID_FILE } from "./real-servers.mjs";
import { scratchDir } from "./scratch.mjs";

export default async function setUp() {
  isolateEnv();
  const root = await scratchDir("copilot-test");
  process.env.RIG_SCRATCH = root;

  return async function tearDown() {
    for await (const file of glob(`*/{${PID_FILE},${SERVER_PID_FILE}}`, { cwd: root })) {
      await endProcess(Number(await readFile(join(root, file), "utf8")));
    }
    await rm(root, { recursive: true, force: true, maxRetries: 3 });
  };
}
