// `npm run soak -- [--turns 2000] [--sessions 50] [--seed 1]`: many conversations on the real runtime, under faults.
// `--steady` is 12 chats of 480 short turns with no resets, faults or pauses, and bounds the runtime's memory.
// The seed fixes each turn's script and the list of faults; the machine's timing decides where they land.
import { readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { createCopilotClientPool } from "@openclaw/copilot";
import { median } from "../../bench/measure.mjs";
import { BYOK_KEY } from "../rig/config.mjs";
import { isolateEnv } from "../rig/env.mjs";
import { byokModel, filesHolding } from "../rig/fixtures.mjs";
import { GITHUB_TOKEN, startGitHub } from "../rig/github.mjs";
import { startModel } from "../rig/model.mjs";
import { runtimeProcesses } from "../rig/processes.mjs";
import { scratchDir } from "../rig/scratch.mjs";
import { injectFault } from "./faults.mjs";
import { Ledger } from "./ledger.mjs";
import { watchRuntimeMemory } from "./memory.mjs";
import { scriptSteadyTurn, scriptTurn, seededRandom } from "./script.mjs";

const HANG_MS = 180_000;
const TURNS_PER_FAULT = 40;
const SAMPLES = 40;
/** Shorter runs end before the heap has reached its working size. */
const MIN_TURNS_FOR_GROWTH = 1000;
const STEADY_LIMIT_MB = 500;

const { values } = parseArgs({
  options: {
    turns: { type: "string" },
    sessions: { type: "string" },
    seed: { type: "string" },
    steady: { type: "boolean" },
  },
});
const { steady = false } = values;
const sessions = Number(values.sessions ?? (steady ? 12 : 50));
const turns = Number(values.turns ?? (steady ? sessions * 480 : 2000));
const seed = Number(values.seed ?? 1);

setFlagsFromString("--expose-gc");
// V8 doubles its young generation when it likes, by tens of megabytes that are no leak.
setFlagsFromString("--semi-space-growth-factor=1");
const collectGarbage = runInNewContext("gc");
isolateEnv();
const home = await scratchDir("soak");
const model = await startModel({ record: false });
const github = await startGitHub(model);
const ledger = new Ledger([BYOK_KEY, GITHUB_TOKEN]);
model.respondWith((request) => ledger.answer(request));
const pool = await createCopilotClientPool({
  env: { ...process.env, ...github.env, GH_TOKEN: GITHUB_TOKEN },
  // Few enough sessions that pausing chats are detached, and must resume.
  ...(!steady && { unresponsiveTimeoutMs: 4000, maxSessions: Math.ceil(sessions / 10) }),
  logLevel: "trace",
  onLog: (_, message) => ledger.checkForSecrets(message),
});

const faultRandom = seededRandom(seed, "faults");
const [outcomes, faults, samples] = [{}, {}, []];
const count = (tally, name) => (tally[name] = (tally[name] ?? 0) + 1);
let ended = 0;

async function converse(chat) {
  // A steady run keeps to one runtime, since the limit is for one.
  const access =
    !steady && chat % 5 === 4
      ? { model: "auto" }
      : { model: byokModel(model), resolvedApiKey: BYOK_KEY };
  for (let number = 0; number * sessions + chat < turns; number++) {
    const script = (steady ? scriptSteadyTurn : scriptTurn)(seed, chat, number);
    await sleep(script.pauseMs);
    const session = { copilotHome: home, sessionId: `chat ${chat}` };
    if (script.resets) await pool.reset(session);
    const turn = ledger.open(chat, script);
    const running = pool.runTurn({
      ...session,
      ...access,
      ...turn.request,
    });
    const outcome = await outcomeOf(running);
    turn.close(outcome);
    count(outcomes, outcome.code ?? outcome.session);
    await afterTurn(++ended);
  }
}

function outcomeOf(turn) {
  return new Promise((resolve) => {
    const hang = setTimeout(resolve, HANG_MS, { code: "HANG" });
    turn.then(resolve, resolve).finally(() => clearTimeout(hang));
  });
}

async function afterTurn(total) {
  github.requests.length = 0;
  if (total % Math.ceil(turns / SAMPLES) === 0) {
    // An ordinary collection keeps the pages that the scripted model used for its last burst.
    collectGarbage({ type: "major", execution: "sync", flavor: "last-resort" });
    samples.push({ memory: process.memoryUsage.rss(), descriptors: readdirSync("/dev/fd").length });
    process.stderr.write(".");
  }
  if (!steady && total % TURNS_PER_FAULT === 0)
    count(faults, await injectFault(total / TURNS_PER_FAULT, faultRandom, pool, home));
}

/** The last quarter's median over the second's. */
function growth(measure) {
  const quarter = (at) =>
    samples
      .slice((samples.length * (at - 1)) / 4, (samples.length * at) / 4)
      .map((sample) => sample[measure]);
  const [second, last] = [median(quarter(2)), median(quarter(4))];
  // Chats that are never reset grow, and this process holds their requests.
  const mayGrow = steady && measure === "memory";
  if (!mayGrow && turns >= MIN_TURNS_FOR_GROWTH && last > second * 1.1)
    ledger.violate("growth", `${measure} grew from ${second} to ${last}`);
  return { second, last };
}

const began = performance.now();
const watch = watchRuntimeMemory();
await Promise.all(Array.from({ length: sessions }, (_, chat) => converse(chat)));
const runtimeMegabytes = await watch.stop();
if (steady && runtimeMegabytes.peak > STEADY_LIMIT_MB)
  ledger.violate("growth", `the runtime reached ${runtimeMegabytes.peak} MB`);
if (runtimeMegabytes.peak === 0) ledger.violate("growth", "the runtime was never measured");
ledger.checkForSecrets(JSON.stringify(await pool.stats()));
await pool.dispose();
for (const { pid } of await runtimeProcesses()) ledger.violate("leftover", `process ${pid}`);
for (const file of [BYOK_KEY, GITHUB_TOKEN].flatMap((secret) => filesHolding(home, secret)))
  ledger.violate("secret", file);
const report = {
  turns,
  sessions,
  seed,
  seconds: Math.round((performance.now() - began) / 1000),
  outcomes,
  faults,
};
console.log("\n", {
  ...report,
  memory: growth("memory"),
  runtimeMegabytes,
  descriptors: growth("descriptors"),
  violations: ledger.counts,
});
for (const example of ledger.examples) console.error(example);
await rm(home, { recursive: true });
process.exit(ledger.examples.length > 0 ? 1 : 0);
