import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { condaNodeDir, fetchFromConda } from "../../scripts/conda.mjs";
import { CHECKOUT, packTarball } from "../rig/package.mjs";
import { scratchDir } from "../rig/scratch.mjs";
import { createProject } from "./project.mjs";

const ANSWER = "The tool said: 10 letters";
const TOOLS = join(CHECKOUT, "node_modules");

let project;
beforeAll(async () => {
  const tarball = await packTarball(await scratchDir("tarball"));
  // The checkout's own vitest needs Node 22.
  project = await createProject([tarball, "vitest@3.2.4", "@types/node@20"]);
});

test("the tarball brings no OpenClaw with it", () => {
  expect(existsSync(join(project.dir, "node_modules/openclaw"))).toBe(false);
});

test("the example runs a tool-calling turn", () => project.expectExampleToRun());

describe.for([
  { major: 20, vitest: "node_modules/vitest/vitest.mjs" },
  { major: 24, vitest: join(TOOLS, "vitest/vitest.mjs") },
])("on Node $major", ({ major, vitest }) => {
  let node;
  beforeAll(async () => {
    node = await findNode(major);
  });

  test("a turn runs under vitest, by import", async () => {
    const args = [vitest, "run", "--globals", "--reporter=tap-flat", "vitest.test.mjs"];
    const { stdout } = await project.runWithModel(args, node);
    expect(stdout).toMatch(/^ok 1 - .* a turn calls a tool/m);
  });

  test("a turn runs under jest, by require, and jest exits by itself", async () => {
    const args = [join(TOOLS, "jest/bin/jest.js"), "--json", "--testMatch=**/jest.test.cjs"];
    const { stdout } = await project.runWithModel(args, node);
    expect(JSON.parse(stdout)).toMatchObject({ numPassedTests: 2 });
  });

  test("a turn runs in a worker thread, and another in the main thread after it", async () => {
    const { stdout } = await project.runWithModel(["worker.mjs"], node);
    expect(JSON.parse(stdout)).toEqual({ inWorker: ANSWER, afterwards: ANSWER });
  });

  test.for([
    { style: "import", source: "typed.mts", output: "typed.mjs" },
    { style: "require", source: "typed.cts", output: "typed.cjs" },
  ])(
    "the types check for $style, and `await using` disposes a pool",
    async ({ source, output }) => {
      await copyFile(join(project.dir, "typed.ts"), join(project.dir, source));
      // Unlike nodenext, node16 refuses ES module types for a `require`.
      const flags =
        "--strict --module node16 --target es2022 --lib es2022,esnext.disposable --types node";
      await project.run(process.execPath, [
        join(TOOLS, "typescript/bin/tsc"),
        ...flags.split(" "),
        source,
      ]);
      expect((await project.runWithModel([output], node)).stdout).toBe("COPILOT_DISPOSED");
    },
  );
});

async function findNode(major) {
  const name = `node-${major}`;
  const dirs = [...process.env.PATH.split(delimiter), condaNodeDir(name)];
  const candidates = dirs.map((dir) => join(dir, "node"));
  const fits = (node) => String(spawnSync(node, ["--version"]).stdout).startsWith(`v${major}.`);
  const found = candidates.find(fits);
  if (found) return found;
  await fetchFromConda(name, [`nodejs=${major}`], `Put Node ${major} or micromamba on PATH.`);
  return candidates.at(-1);
}
