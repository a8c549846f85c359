// `npm run walk -- [--steps 1000] [--seed 1] [--runtime openclaw] [--keep-going]`: a random walk
// through a real gateway. The seed fixes the steps; the machine's timing decides the races in them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { isolateEnv } from "../rig/env.mjs";
import { startGateway } from "../rig/gateway.mjs";
import { startModel } from "../rig/model.mjs";
import { until } from "../rig/wait.mjs";
import { DirectChat, GroupChat } from "./chats.mjs";
import { Effects } from "./effects.mjs";
import { createHost } from "./host.mjs";
import { Model } from "./model.mjs";
import { planWalk } from "./plan.mjs";
import { Report } from "./report.mjs";
import { PATIENCE_MS, Stage } from "./stage.mjs";
import { STEPS } from "./steps.mjs";
import { readTranscript } from "./transcript.mjs";

/** A reply can be shown a moment before it is stored. */
const WRITE_GRACE = { timeoutMs: 3000 };

const { values } = parseArgs({
  options: {
    steps: { type: "string", default: "1000" },
    seed: { type: "string", default: "1" },
    runtime: { type: "string", default: "copilot" },
    "keep-going": { type: "boolean" },
  },
});
const { seed, runtime } = values;
const length = Number(values.steps);
if (!Number.isInteger(length) || length < 4) throw new Error("--steps must be 4 or more");
if (!["copilot", "openclaw"].includes(runtime)) throw new Error("--runtime is copilot or openclaw");

const began = performance.now();
isolateEnv();
const server = await startModel({ record: false });
const openclaw = await createHost(server, runtime);
const report = new Report(seed, openclaw.root);
const effects = new Effects(join(openclaw.root, "effects"));
const model = new Model(effects, (faults, request) => report.add(faults, request));
server.respondWith((request) => model.respond(request));
const gateway = await startGateway(openclaw);
const chats = { direct: new DirectChat(gateway, runtime), group: new GroupChat(gateway, runtime) };
chats.direct.watch();

/** Returns false if the step could not be finished. */
async function take(step) {
  const stage = new Stage({ gateway, chats, effects, model, runtime }, step);
  report.begin(step, stage.chat);
  const hang = sleep(PATIENCE_MS * 2, "It hangs", { ref: false });
  const work = STEPS[step.kind](stage).then(() => undefined, String);
  const failure = await Promise.race([work, hang]);
  stage.close();
  if (failure) {
    const evidence = `${failure} (${JSON.stringify(stage.detail)})`;
    report.add([{ kind: "the step failed", mark: step.kind, evidence }]);
  }
  report.add(effects.check());
  await checkTranscript(stage.chat);
  return !failure;
}

async function checkTranscript({ ledger, sessionKey }) {
  const faults = () => report.unknown(ledger.checkTranscript(readTranscript(openclaw, sessionKey)));
  await until(() => faults().length === 0, WRITE_GRACE).catch(() => report.add(faults()));
}

/** By kind of step, the milliseconds that each took. */
const times = {};
try {
  for (const step of planWalk(seed, length)) {
    const start = performance.now();
    const finished = await take(step);
    (times[step.kind] ??= []).push(performance.now() - start);
    if (step.number % 10 === 0) process.stderr.write(".");
    if (!finished || (report.failed && !values["keep-going"])) break;
  }
} finally {
  effects.release();
  await gateway.stop();
}

const mean = (list) => Math.round(list.reduce((sum, one) => sum + one) / list.length);
console.log("\n", {
  seed,
  runtime,
  steps: Object.values(times).flat().length,
  seconds: Math.round((performance.now() - began) / 1000),
  kinds: Object.fromEntries(
    Object.entries(times).map(([kind, list]) => [kind, `${list.length} of ${mean(list)} ms`]),
  ),
  ...model.counts,
  violations: report.counts,
});
if (report.failed) {
  writeFileSync(join(openclaw.root, "gateway.log"), gateway.output);
  console.error(`The gateway's state and log are kept in ${openclaw.root}`);
} else {
  await openclaw.remove();
}
process.exit(report.failed ? 1 : 0);
