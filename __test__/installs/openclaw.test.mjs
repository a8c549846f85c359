import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { CHECKOUT } from "../rig/package.mjs";
import { createOpenClawForTest, expectMainJobToRun, runMainJob } from "../package/main-job.mjs";
import { startRegistry } from "../package/registry.mjs";

test("OpenClaw runs a turn from the `npm pack` tarball", async () => {
  const openclaw = await createOpenClawForTest();
  await openclaw.installCopilot();
  await expectMainJobToRun(openclaw);
});

test("OpenClaw runs a turn from the main and platform packages, with no Rust", async () => {
  const registry = await startRegistry();
  onTestFinished(registry.close);
  const openclaw = await createOpenClawForTest(registry);
  await openclaw.install(registry.mainTarball);
  await expectMainJobToRun(openclaw);
});

test("a plugin installed with `git:` says what to do instead", async () => {
  const openclaw = await createOpenClawForTest();
  const install = ["plugins", "install", `git:${pathToFileURL(CHECKOUT)}`];
  // Offline, npm leaves out the runtime, which this copy never gets to use.
  const env = { npm_config_offline: "true" };
  const installed = await openclaw.run([...install, "--force", "--accept-capabilities"], { env });
  const turn = await runMainJob(openclaw, { check: false });

  const advice = /COPILOT_BINARY_MISSING: .* builds nothing.* npm pack.* install npm-pack:/;
  expect(installed.stderr).toMatch(advice);
  expect(turn).toMatchObject({ code: 1, stderr: expect.stringMatching(advice), requests: [] });
});
