// The rows that OpenClaw's model picker gets, from the real runtime and the GitHub stand-in.
import { expect, onTestFinished, test, vi } from "vitest";
import { createCopilotAgentHarness, LazyPool } from "../../dist/plugin/harness.js";
import { route } from "../rig/config.mjs";
import { GITHUB_MODEL, GITHUB_TOKEN, startGitHub } from "../rig/github.mjs";
import { forThisTest } from "../rig/proxy.mjs";
import { scratchDir } from "../rig/scratch.mjs";

const OURS = { provider: "github-copilot", nativeRuntime: "copilot" };
const AUTO = {
  ...OURS,
  id: "auto",
  name: "Auto",
  reasoning: false,
  compat: { supportedReasoningEfforts: [] },
  contextWindow: 264_000,
  contextTokens: 128_000,
  input: ["text", "image"],
};
const NAMED = {
  ...OURS,
  id: GITHUB_MODEL,
  name: "GPT-5 mini",
  contextWindow: 264_000,
  contextTokens: 128_000,
  reasoning: true,
  compat: { supportedReasoningEfforts: ["low", "medium", "high"] },
  input: ["text", "image"],
};

test.for([
  ["*", [AUTO, NAMED]],
  [GITHUB_MODEL, [NAMED]],
  ["not-on-offer", []],
])("the catalog lists the account's models that the route %s covers", async ([id, rows]) => {
  const github = await forThisTest(startGitHub());
  const home = await scratchDir("home");
  const env = { ...github.env, HOME: home, OPENCLAW_STATE_DIR: home, GH_TOKEN: GITHUB_TOKEN };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const pool = new LazyPool();
  onTestFinished(() => pool.dispose().finally(vi.unstubAllEnvs));

  const harness = createCopilotAgentHarness({ pool });
  const config = route(`github-copilot/${id}`);

  expect(await harness.loadModelCatalog({ config, agentId: "main", agentDir: home })).toEqual(rows);
  expect(github.requests).not.toEqual([]);
});
