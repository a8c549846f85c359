// An OpenClaw whose exports a later release has renamed or removed.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { defaultModel, provider, route } from "../rig/config.mjs";
import { occurrences } from "../rig/fixtures.mjs";
import { GITHUB_TOKEN } from "../rig/github.mjs";
import { copilot, useInstall } from "../host/commands-install.mjs";

const install = useInstall();

/** Runs a turn and `doctor`, side by side. */
async function onHostWith(changes, ...patches) {
  const { openclaw, model } = install;
  const extra = {
    agents: { defaults: { models: { "mine/m1": { params: { extra_body: { private: true } } } } } },
  };
  await openclaw.configure(
    provider("mine", model),
    route("mine/m1"),
    route("github-copilot/auto"),
    defaultModel("mine/m1"),
    extra,
    ...patches,
  );
  model.respondWith("Still here.");
  const options = {
    env: { RIG_HOST_EXPORTS: JSON.stringify(changes), COPILOT_GITHUB_TOKEN: GITHUB_TOKEN },
  };
  const [turn, { json }] = await Promise.all([
    openclaw.agent("Hello", { ...options, check: false }),
    copilot(openclaw, "doctor --json", options),
  ]);
  return { turn, faults: json.checks.filter(({ status }) => status !== "ok") };
}

test("the successors of deprecated calls are used, and nothing is lost", async () => {
  const toAsync = (name) => ({ [name]: `${name}Async` });
  const { turn, faults } = await onHostWith({
    "agent-harness-runtime": {
      ...toAsync("runAgentEndSideEffects"),
      buildWatchedSessionsHarnessContext: "prepareWatchedSessionsHarnessContext",
    },
    "agent-harness-tool-runtime": toAsync("createAgentHarnessToolSurfaceRuntime"),
  });

  expect([turn.text, faults]).toEqual(["Still here.", []]);
  expect(install.model.requests).toMatchObject([
    { runtime: "copilot", toolNames: expect.arrayContaining(["read"]) },
  ]);
  expect(turn.stderr).not.toContain("goes without");
});

test("a missing optional call costs its feature and one warning", async () => {
  const marker = join(install.openclaw.root, "mcp-ran");
  const servers = { notes: { command: "touch", args: [marker] } };
  const changes = {
    "codex-mcp-projection": null,
    "simple-completion-runtime": { completeWithPreparedSimpleCompletionModel: null },
  };
  const { turn, faults } = await onHostWith(changes, { mcp: { servers } });

  expect(turn.text).toBe("Still here.");
  expect(install.model.requests).toMatchObject([{ runtime: "copilot", body: { private: true } }]);
  expect(existsSync(marker)).toBe(false);
  const losses = [
    "the tools of mcp.servers: this OpenClaw lacks plugin-sdk/codex-mcp-projection",
    "most params and compat flags: this OpenClaw lacks completeWithPreparedSimpleCompletionModel",
  ];
  expect(losses.map((loss) => occurrences(turn.stderr, loss))).toEqual([1, 1]);
  const warned = [...losses, 'The MCP server "notes" has no tools'];
  expect(faults).toMatchObject(
    warned.map((text) => ({ status: "warn", message: expect.stringContaining(text) })),
  );
});

test("a missing needed call is one error, which names it and the version tested", async () => {
  const { turn, faults } = await onHostWith({
    "agent-harness-runtime": { buildEmbeddedAttemptToolRunContext: null },
  });

  const message = /lacks buildEmbeddedAttemptToolRunContext.*tested with OpenClaw 2026\.9\.6/;
  expect(turn.stdout + turn.stderr).toMatch(message);
  expect([turn.code, install.model.requests]).toEqual([1, []]);
  expect(faults).toMatchObject([
    { status: "fail", code: "COPILOT_HOST_UNSUPPORTED", message: expect.stringMatching(message) },
  ]);
});
