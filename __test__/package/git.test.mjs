// Builds the committed HEAD from scratch, which takes minutes: set TEST_GIT_INSTALL=1 to run it.
import { pathToFileURL } from "node:url";
import { beforeAll, describe, test } from "vitest";
import { CHECKOUT } from "../rig/package.mjs";
import { createOpenClawForTest, expectMainJobToRun } from "./main-job.mjs";
import { createProject } from "./project.mjs";

const BUILD_TIMEOUT_MS = 30 * 60_000;

describe.runIf(process.env.TEST_GIT_INSTALL)("after `npm install git+file:`", () => {
  let project;
  beforeAll(async () => {
    const env = { CARGO_TARGET_DIR: undefined };
    project = await createProject([`git+${pathToFileURL(CHECKOUT)}`], { env });
  }, BUILD_TIMEOUT_MS);

  test("the library runs a turn", () => project.expectExampleToRun());

  test("OpenClaw runs a turn from a link to the package", async () => {
    const openclaw = await createOpenClawForTest();
    await openclaw.link(project.packageDir);
    await expectMainJobToRun(openclaw);
  });
});
