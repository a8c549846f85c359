// `npm run check -- [name ...]`: what must hold before a release, beyond tests and lint.
import { join } from "node:path";
import { checkBindingTypes } from "./binding-types.mjs";
import { compileTypeScript } from "./build.mjs";
import { prependToPath, run, step, TaskError } from "./command.mjs";
import { condaPrefix, fetchFromConda } from "./conda.mjs";
import { checkCycles } from "./cycles.mjs";
import { checkErrorCodes } from "./error-codes.mjs";
import { unlessUpToDate } from "./stamp.mjs";
import { checkWindows } from "./windows.mjs";

// actionlint has shellcheck read the workflow's scripts.
const TOOLS = ["actionlint=1.7.12", "cargo-deny=0.19.0", "shellcheck=0.11.0"];

const CHECKS = {
  cycles: checkCycles,
  bindings: checkBindingTypes,
  api: () => run("tsc", ["--project", "scripts/declared-api"]),
  codes: checkErrorCodes,
  async publint() {
    await compileTypeScript();
    await run("publint", ["--strict"]);
  },
  // Advisories need a database from GitHub, so the workflow checks those.
  deny: () => runTool("cargo-deny", ["--locked", "check", "licenses", "bans", "sources"]),
  workflow: () => runTool("actionlint", []),
  windows: checkWindows,
};

export async function check(names) {
  const known = Object.keys(CHECKS);
  if (!names.every((name) => known.includes(name))) {
    throw new TaskError(`The checks are: ${known.join(", ")}.`);
  }
  for (const name of names.length > 0 ? names : known) await step(`Checking ${name}`, CHECKS[name]);
}

async function runTool(program, args) {
  const files = { inputs: ["scripts/check.mjs"], outputs: [".cache/tools/conda-meta"] };
  await unlessUpToDate("tools", files, () => fetchFromConda("tools", TOOLS));
  prependToPath(join(condaPrefix("tools"), "bin"));
  await run(program, args);
}
