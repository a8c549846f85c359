// Every npm script: `node scripts/task.mjs <task> [arguments]`. Each does its own set-up.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { writeBindingTypes } from "./binding-types.mjs";
import { build, buildDebugPackage, compileTypeScript, DEBUG_PACKAGE, testRust } from "./build.mjs";
import { check } from "./check.mjs";
import { cargo, prependToPath, run, TaskError } from "./command.mjs";
import { thirdPartyNotices } from "./notices.mjs";
import { packRelease } from "./release.mjs";
import { INSTALLING, setUp } from "./setup.mjs";

const program = (file) => async (args) => {
  await build();
  await run("node", [file, ...args]);
};

/** Arguments go to vitest. */
const testProject = (name) => async (args) => {
  await build();
  await run("vitest", ["run", `--project=${name}`, ...args]);
};

const TASKS = {
  build,
  compile: compileTypeScript,
  bindings: writeBindingTypes,
  check,
  start: program("scripts/demo.mjs"),
  bench: program("bench/main.mjs"),
  soak: program("__test__/soak/main.mjs"),
  walk: program("__test__/walk/main.mjs"),
  parity: testProject("parity"),
  installs: testProject("installs"),

  /** Arguments go to vitest, which then runs alone and on any project. */
  async test(args) {
    await build();
    if (args.length > 0) return run("vitest", ["run", ...args]);
    await testRust();
    await run("vitest", [
      "run",
      ...["unit", "library", "host", "package"].map((name) => `--project=${name}`),
    ]);
  },

  /** The tests that need no gateway, on a debug build. Arguments are as for `test`. */
  async quick(args) {
    await buildDebugPackage();
    if (args.length === 0) await testRust();
    const env = { RIG_PACKAGE: resolve(DEBUG_PACKAGE) };
    await run("vitest", ["run", "--project=unit", "--project=library", ...args], { env });
  },

  /** Arguments go to vitest. */
  async "real-servers"(args) {
    await build();
    await run("node", ["scripts/real-servers.mjs"]);
    await run("vitest", ["run", "--config", "__test__/real/vitest.config.mjs", ...args]);
  },

  async "pack-release"() {
    await compileTypeScript();
    const packed = await packRelease(resolve("release"), await thirdPartyNotices());
    for (const { tarball } of packed) console.log(tarball);
  },

  async lint() {
    await cargo(["fmt", "--check"]);
    await run("oxfmt", ["--check"]);
    await run("oxlint", ["--deny-warnings"]);
    await run("tsc", ["--noEmit"]);
    await cargo(["clippy", "--all-targets", "--", "--deny", "warnings"]);
  },

  async format() {
    await cargo(["fmt"]);
    await run("oxfmt", []);
  },
};

const [name, ...args] = process.argv.slice(2);
process.chdir(fileURLToPath(new URL("..", import.meta.url)));
prependToPath(resolve("node_modules/.bin"));

try {
  // npm calls `prepare` once it has installed the dependencies, and building needs no newer Node.
  if (name === "prepare") {
    if (!process.env[INSTALLING]) await build();
  } else {
    await setUp();
    await TASKS[name](args);
  }
} catch (error) {
  if (!(error instanceof TaskError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
