// A user's project outside the checkout: the files of `project/` and `examples/`, and no OpenClaw.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { BYOK_KEY } from "../rig/config.mjs";
import { byokModel } from "../rig/fixtures.mjs";
import { startModel } from "../rig/model.mjs";
import { CHECKOUT } from "../rig/package.mjs";
import { scratchDir } from "../rig/scratch.mjs";

/** Makes the project and runs `npm install ...specs` in it. `env` is added to all its programs. */
export async function createProject(specs, { env } = {}) {
  const project = new Project(await scratchDir("project"), env);
  for (const source of [join(import.meta.dirname, "project"), join(CHECKOUT, "examples")]) {
    await cp(source, project.dir, { recursive: true });
  }
  await writeFile(join(project.dir, "package.json"), '{ "private": true }');
  await project.run("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", ...specs]);
  return project;
}

class Project {
  constructor(dir, env) {
    this.dir = dir;
    this.packageDir = join(dir, "node_modules/@openclaw/copilot");
    // What npm and vitest tell their children would have these act on the checkout.
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(VITEST|NODE_PATH$|npm_(package|lifecycle|config_local_prefix))/i.test(name),
    );
    this.env = { ...Object.fromEntries(inherited), ...env };
  }

  /** Resolves with stdout, or rejects with all the output. */
  async run(program, args, env) {
    const child = spawn(program, args, {
      cwd: this.dir,
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
      shell: process.platform === "win32" && program === "npm",
    });
    const [stdout, stderr, [code]] = await Promise.all([
      readText(child.stdout),
      readText(child.stderr),
      once(child, "exit"),
    ]);
    if (code === 0) return stdout.trim();
    throw new Error(`${program} ${args.join(" ")} exited with ${code}\n${stdout}${stderr}`);
  }

  /** Runs a Node program with a model that calls `count_letter` and then quotes the result. */
  async runWithModel(args, node = process.execPath) {
    const model = await startModel();
    onTestFinished(model.close);
    const call = { name: "count_letter", args: { word: "strawberry", letter: "r" } };
    model.respondWith(({ toolResults: [result] }) =>
      result ? `The tool said: ${result}` : { toolCalls: [call] },
    );
    const stdout = await this.run(node, args, {
      HOME: this.dir,
      USERPROFILE: this.dir,
      MODEL: JSON.stringify(byokModel(model)),
      MODEL_BASE_URL: model.baseUrl,
      MODEL_ID: "m1",
      MODEL_API_KEY: BYOK_KEY,
    });
    return { stdout, requests: model.requests };
  }

  async expectExampleToRun() {
    const { stdout, requests } = await this.runWithModel(["tool-turn.mjs"]);
    expect(stdout).toBe("The tool said: 3\nTool calls: 1. Tokens: 220.");
    expect(requests.map(({ bearerToken }) => bearerToken)).toEqual([BYOK_KEY, BYOK_KEY]);
  }
}
