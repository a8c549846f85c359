// What needs the gateway to stop. Starting it is slow, so each test checks several things.
import { existsSync, globSync } from "node:fs";
import { glob, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { BYOK_KEY } from "../rig/config.mjs";
import { filesHolding, occurrences } from "../rig/fixtures.mjs";
import { GITHUB_MODEL, GITHUB_TOKEN } from "../rig/github.mjs";
import { MODELS, useHost } from "../rig/host.mjs";
import { RUNTIME_PACKAGE } from "../rig/package.mjs";
import { descendants, isAlive, runtimeProcesses } from "../rig/processes.mjs";
import { until } from "../rig/wait.mjs";
import {
  configureForTest,
  converse,
  copilotHomeOf,
  READ_NOTES,
  sessionOrigins,
} from "./support.mjs";

const host = useHost();

const keyOf = (apiKey) => ({ models: { providers: { scripted: { apiKey } } } });

test("a restart leaves no process, keeps chats, revives none that was reset, and can use GH_TOKEN", async () => {
  const { gateway, model } = host;
  const [kept, compacted, wiped] = await Promise.all([1, 2, 3].map(() => gateway.openChat()));
  await converse(host, kept, "The code is 4711.");
  await converse(host, compacted, "The colour is teal.");
  await converse(host, wiped, "The secret is marmalade.");
  await wiped.send("/reset");
  const children = await descendants(gateway.pid);
  expect(await runtimeProcesses(gateway.pid)).not.toEqual([]);

  await gateway.stop();
  for (const { pid } of children) await until(async () => !(await isAlive(pid)));
  onTestFinished(() => gateway.stop());
  await gateway.start({ env: { GH_TOKEN: GITHUB_TOKEN } });

  model.enqueue("They spoke of a colour.");
  const compaction = await gateway.client.request("sessions.compact", {
    key: compacted.sessionKey,
  });
  expect(compaction).toMatchObject({ ok: true, compacted: true });
  expect(model.requests.at(-1)).toMatchObject({
    runtime: "copilot",
    text: expect.stringContaining("teal"),
  });

  expect(occurrences((await converse(host, kept, "What is the code?")).text, "4711")).toBe(1);
  expect(await sessionOrigins(host, 1)).toEqual(["resumed"]);

  await gateway.client.request("models.list", { refresh: true });
  const subscribed = await gateway.openChat({ model: MODELS.auto });
  expect(await converse(host, subscribed, "Hello")).toMatchObject({
    bearerToken: GITHUB_TOKEN,
    body: { model: GITHUB_MODEL },
  });

  await configureForTest(host, keyOf("sk-rotated"), keyOf(BYOK_KEY));
  const afterRotation = await converse(host, kept, "And again?");
  expect(afterRotation.bearerToken).toBe("sk-rotated");
  expect(occurrences(afterRotation.text, "4711")).toBe(1);
  expect((await converse(host, wiped, "What is the secret?")).raw).not.toContain("marmalade");
});

test("without a gateway, a turn runs, a missing runtime is named, and the fallback folder serves", async () => {
  const { gateway, model, openclaw } = host;
  await gateway.stop();
  await openclaw.writeWorkspaceFile("notes.txt", "The launch is on Thursday.");
  const script = () => model.enqueue(READ_NOTES, (request) => request.toolResults[0]);

  script();
  const { text, stderr } = await openclaw.agent("When is the launch?");
  expect(text).toBe("The launch is on Thursday.");
  expect(stderr).not.toMatch(/dispose hook failed/);
  expect(model.requests.map(({ runtime }) => runtime)).toEqual(["copilot", "copilot"]);

  const installed = findRuntimePackage(openclaw);
  const aside = join(openclaw.root, "runtime-aside");
  await rename(installed, aside);
  onTestFinished(() => rename(aside, installed));
  const missing = await openclaw.agent("Hello", { check: false });
  expect(missing.code).not.toBe(0);
  expect(missing.stdout + missing.stderr).toMatch(
    /COPILOT_SDK_MISSING.*openclaw plugins install @openclaw\/copilot/,
  );

  const recording = await installRecordingFallback(openclaw, aside);
  script();
  expect((await openclaw.agent("When is the launch?")).text).toBe("The launch is on Thursday.");

  // All that the child was given: arguments, environment and every RPC frame.
  const given = await readFile(recording, "utf8");
  expect(given).toMatch(/--stdio.*COPILOT_HOME=.*session\.send/s);
  expect(given).not.toContain(BYOK_KEY);
  expect(model.requests.at(-1).bearerToken).toBe(BYOK_KEY);
  expect(filesHolding(copilotHomeOf(host), BYOK_KEY)).toEqual([]);
  expect(await readFile(openclaw.logFile, "utf8")).not.toContain(BYOK_KEY);
});

function findRuntimePackage({ stateDir, fallbackRuntime }) {
  if (existsSync(fallbackRuntime)) return fallbackRuntime;
  return globSync(join(stateDir, "npm/**", RUNTIME_PACKAGE))[0];
}

/** Puts a script in the fallback folder that records what it is given, and runs the real runtime. */
async function installRecordingFallback({ root, fallbackRuntime: dir }, real) {
  onTestFinished(() => rm(dir, { recursive: true }));
  const [executable] = await Array.fromAsync(glob("prebuilds/*/copilot-runtime", { cwd: real }));
  const recording = join(root, "runtime-input.txt");
  const script = `#!/bin/sh
{ echo "$@"; env; } >> '${recording}'
tee -a '${recording}' | '${join(real, executable)}' "$@"
`;
  await mkdir(dirname(join(dir, executable)), { recursive: true });
  await writeFile(join(dir, executable), script, { mode: 0o755 });
  await writeFile(join(dir, "package.json"), await readFile(join(real, "package.json")));
  return recording;
}
