// `npm run bench -- [--json] [--long] [suite ...]`. `docs/performance.md` has the method.
import { rm } from "node:fs/promises";
import { availableParallelism, cpus } from "node:os";
import { parseArgs } from "node:util";
import { isolateEnv } from "../__test__/rig/env.mjs";
import { scratchDir } from "../__test__/rig/scratch.mjs";
import { startUpstream } from "./upstream.mjs";

const QUICK_SUITES = ["warm", "turns", "proxy"];
const LONG_SUITES = ["scaling", "history", "gateway", "cache", "first-token", "local"];

const { values, positionals } = parseArgs({
  options: { json: { type: "boolean" }, long: { type: "boolean" } },
  allowPositionals: true,
});
const unknown = positionals.find((name) => ![...QUICK_SUITES, ...LONG_SUITES].includes(name));
if (unknown) {
  console.error(
    `No suite is named ${unknown}. Choose among ${[...QUICK_SUITES, ...LONG_SUITES].join(", ")}.`,
  );
  process.exit(2);
}
const suites =
  positionals.length > 0 ? positionals : [...QUICK_SUITES, ...(values.long ? LONG_SUITES : [])];

isolateEnv();
process.env.RIG_SCRATCH = await scratchDir("copilot-bench");
const upstream = await startUpstream();
const machine = `${availableParallelism()} cores of ${cpus()[0].model}, ${process.platform} ${process.arch}, Node ${process.version}`;
const rows = [];
const figure = (value) => String(Number(value.toPrecision(3)));

function print({ work, unit, ours, against = {}, higherIsBetter }) {
  const others = Object.entries(against).map(
    ([name, value]) =>
      `${name} ${figure(value)} (${figure(higherIsBetter ? ours / value : value / ours)}x)`,
  );
  console.log(`| ${work} | ${figure(ours)} ${unit} | ${others.join("; ")} |`);
}

try {
  if (!values.json)
    console.log(
      `${machine}\n\n| Work | Ours | Beside it (its cost as a multiple of ours) |\n| --- | --- | --- |`,
    );
  for (const suite of suites) {
    const { measure } = await import(`./suites/${suite}.mjs`);
    for await (const row of measure({ upstream, long: values.long })) {
      rows.push({ suite, ...row });
      if (!values.json) print(row);
    }
  }
  if (values.json) console.log(JSON.stringify({ machine, rows }, null, 2));
} finally {
  upstream.close();
  await rm(process.env.RIG_SCRATCH, { recursive: true, force: true, maxRetries: 3 });
}
