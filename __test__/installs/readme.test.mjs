import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { GITHUB_TOKEN, startGitHub } from "../rig/github.mjs";
import { startModel } from "../rig/model.mjs";
import { createOpenClaw, registryEnv } from "../rig/openclaw.mjs";
import { CHECKOUT, packTarball } from "../rig/package.mjs";

test("the README's commands, as written, lead to a first reply", async () => {
  const model = await startModel();
  const github = await startGitHub(model);
  // The README offers GH_TOKEN in place of the login, which needs a browser.
  const openclaw = await createOpenClaw({ env: { ...github.env, GH_TOKEN: GITHUB_TOKEN } });
  onTestFinished(() => Promise.all([model.close(), github.close(), openclaw.remove()]));
  await packTarball(openclaw.home);
  model.enqueue("Hello from Copilot.");

  const readme = readFileSync(join(CHECKOUT, "README.md"), "utf8");
  const [, script] = /```sh\n(npm run build.*?)```/s.exec(readme);
  let last;
  for (const [, command] of script.matchAll(/^openclaw (?!models auth)([^#\n]*)/gm)) {
    const args = command.replaceAll('"', "").trim().split(" ");
    last = await openclaw.run(args, { env: args.includes("install") ? registryEnv() : {} });
  }

  expect(last.stdout).toContain("Hello from Copilot.");
  expect(model.requests).toMatchObject([{ runtime: "copilot", bearerToken: GITHUB_TOKEN }]);
});
