// Installs a runtime package whose executable sits between the pool and the real runtime:
//
//   const tap = await installRuntimeTap({ drop: "session.idle" });
//   ... createCopilotClientPool({ installDir: tap.installDir }) ...
//   tap.sent()   // every JSON-RPC message to the runtime; tap.launches() gives each { args, env }
//
// The faults are those that the real runtime cannot be made to show on cue:
//   drop     an event type that never arrives
//   repeat   every event arrives twice, and a turn's events once more during the next
//   forget   the session is detached behind the pool's back after each turn
//   offline  the real runtime is not started, and only the handshake is answered
import { existsSync, readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CHECKOUT, PLATFORM, RUNTIME_PACKAGE } from "./package.mjs";
import { scratchDir } from "./scratch.mjs";

const EXECUTABLE = join(RUNTIME_PACKAGE, "prebuilds", PLATFORM, "copilot-runtime");

export async function installRuntimeTap({ version = "1.0.34", ...faults } = {}) {
  const installDir = await scratchDir("tap");
  const log = join(installDir, "log.jsonl");
  const settings = JSON.stringify({ real: join(CHECKOUT, EXECUTABLE), log, ...faults });
  const relay = JSON.stringify(new URL("runtime-relay.mjs", import.meta.url));
  await mkdir(join(installDir, EXECUTABLE, ".."), { recursive: true });
  await writeFile(join(installDir, RUNTIME_PACKAGE, "package.json"), JSON.stringify({ version }));
  const script = `#!${process.execPath}\nimport(${relay}).then(({ relay }) => relay(${settings}));\n`;
  await writeFile(join(installDir, EXECUTABLE), script, { mode: 0o755 });
  const entries = (kind) =>
    (existsSync(log) ? readFileSync(log, "utf8").split("\n").slice(0, -1) : []).flatMap(
      (line) => JSON.parse(line)[kind] ?? [],
    );
  return { installDir, sent: () => entries("sent"), launches: () => entries("launch") };
}
