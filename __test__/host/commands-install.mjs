// An OpenClaw with no gateway, for command tests that change its config or break its plugin.
// Each test starts with no route, no credential and no Copilot home.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect } from "vitest";
import { BYOK_KEY } from "../rig/config.mjs";
import { GITHUB_TOKEN, startGitHub } from "../rig/github.mjs";
import { startModel } from "../rig/model.mjs";
import { createOpenClaw } from "../rig/openclaw.mjs";

export function useInstall() {
  const install = {};
  let blankConfig;

  beforeAll(async () => {
    const model = await startModel();
    const github = await startGitHub(model);
    const openclaw = await createOpenClaw({ env: github.env });
    const pluginDir = await openclaw.stageCopilot();
    await openclaw.configure({
      plugins: { load: { paths: [pluginDir] }, entries: { copilot: { enabled: true } } },
    });
    blankConfig = await openclaw.readConfig();
    const copilotHome = join(openclaw.agentDir, "copilot");
    Object.assign(install, { model, github, openclaw, pluginDir, copilotHome });
  });

  beforeEach(async () => {
    install.model.reset();
    install.github.reset();
    await install.openclaw.writeConfig(blankConfig);
    await rm(install.copilotHome, { recursive: true, force: true });
  });

  afterAll(() =>
    Promise.all([install.github.close(), install.model.close(), install.openclaw.remove()]),
  );
  return install;
}

/** Runs `openclaw copilot <line>`, and checks that it printed none of the secrets in play. */
export async function copilot(openclaw, line, { env, input, secrets = [] } = {}) {
  const run = await openclaw.run(["copilot", ...line.split(" ")], { env, input, check: false });
  for (const secret of [GITHUB_TOKEN, BYOK_KEY, ...secrets]) {
    expect(run.stdout + run.stderr).not.toContain(secret);
  }
  return line.includes("--json") ? { ...run, json: JSON.parse(run.stdout) } : run;
}
