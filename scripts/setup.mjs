// Brings a fresh clone to where OpenClaw can run: a Node that it accepts, and the dependencies.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { prependToPath, run, step } from "./command.mjs";
import { condaNodeDir, fetchFromConda } from "./conda.mjs";
import { unlessUpToDate } from "./stamp.mjs";

/** Set while we install, so that npm's `prepare` hook leaves the build to the task. */
export const INSTALLING = "OPENCLAW_COPILOT_INSTALLING";

export async function setUp() {
  await useSupportedNode();
  await installDependencies();
}

async function useSupportedNode() {
  if (suitsOpenClaw("node")) return;
  const bin = condaNodeDir("node");
  if (!suitsOpenClaw(join(bin, "node"))) {
    const ifMissing = `OpenClaw needs Node 24.16+ or 26.1+, not ${process.version}: install one, or micromamba to have it fetched.`;
    await fetchFromConda("node", ["nodejs>=24.16,<25"], ifMissing);
  }
  prependToPath(bin);
}

function suitsOpenClaw(node) {
  const { stdout } = spawnSync(node, ["--print", "process.versions.node"], { encoding: "utf8" });
  const [major, minor] = (stdout ?? "").split(".").map(Number);
  return (major === 24 && minor >= 16) || (major === 26 && minor >= 1) || major > 26;
}

function installDependencies() {
  const files = { inputs: ["package-lock.json"], outputs: ["node_modules/.package-lock.json"] };
  // `npm ci` would first delete all that is there.
  const command = existsSync("node_modules") ? ["install", "--no-save"] : ["ci"];
  return unlessUpToDate("dependencies", files, () =>
    step("Installing dependencies", () =>
      run("npm", [...command, "--include=dev", "--no-audit", "--no-fund"], {
        env: { [INSTALLING]: "1" },
      }),
    ),
  );
}
