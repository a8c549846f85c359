// What another plugin can pass to `runCopilotAttempt`, and what an operator can set.
import { describe, expect, test } from "vitest";
import { asksForSummary } from "../rig/fixtures.mjs";
import { GITHUB_MODEL, GITHUB_TOKEN } from "../rig/github.mjs";
import { useHost } from "../rig/host.mjs";
import { installRuntimeTap } from "../rig/runtime-tap.mjs";
import { gate, until } from "../rig/wait.mjs";
import {
  callTool,
  configureForTest,
  converse,
  READ_NOTES,
  runWrapped,
  sessionOf,
  sessionOrigins,
} from "./support.mjs";

const host = useHost();

const OWN_TOKEN = { gitHubToken: GITHUB_TOKEN, profileId: "own", profileVersion: "1" };

/** A tap has none of the files that the runtime's fingerprint covers. */
const runTapped = (options) => runWrapped(host, { captureRuntimeArtifact: false, ...options });

describe("runCopilotAttempt", () => {
  test("takes a subscription model by name, with the caller's own token", async () => {
    host.model.enqueue("Hi.");
    const model = `github-copilot/${GITHUB_MODEL}`;
    const { payloads } = await runWrapped(host, { model, auth: OWN_TOKEN });

    expect(payloads).toMatchObject([{ text: "Hi." }]);
    expect(host.model.requests).toMatchObject([
      { runtime: "copilot", bearerToken: GITHUB_TOKEN, body: { model: GITHUB_MODEL } },
    ]);
  });

  test("starts the runtime for the GHE domain in the provider's config", async () => {
    const providers = (entry) => ({ models: { providers: { "github-copilot": entry } } });
    const tenant = { params: { githubDomain: "acme.ghe.com" } };
    await configureForTest(host, providers(tenant), providers(null));
    const { installDir, launches } = await installRuntimeTap({ offline: true });
    const pool = { installDir, inactivityTimeoutMs: 200 };

    // No runtime is behind this tap, so OpenClaw retries the turn until it is stopped.
    const run = runTapped({ model: "auto", auth: OWN_TOKEN, pool }).catch(() => {});
    await until(() => launches().length > 0, { timeoutMs: 60_000 });
    await host.witness.call("stopRun");
    await run;

    expect(launches()[0].env).toMatchObject({
      COPILOT_GH_HOST: "acme.ghe.com",
      COPILOT_SDK_AUTH_TOKEN: GITHUB_TOKEN,
    });
  });

  test("has telemetry off unless it is set", async () => {
    const { installDir, sent } = await installRuntimeTap();
    const pool = { installDir };
    host.model.respondWith("Hi.");

    await runTapped({ pool });
    await runTapped({ pool, enableSessionTelemetry: true });

    expect(sent().filter(({ method }) => method === "session.create")).toMatchObject([
      { params: { enableSessionTelemetry: false } },
      { params: { enableSessionTelemetry: true } },
    ]);
  });

  test("takes the caller's compaction settings", async () => {
    const chat = await host.gateway.openChat();
    await converse(host, chat, "The code is 4711.");
    host.model.enqueue("They met.", "Hi.");
    const infiniteSessionConfig = { bufferExhaustionThreshold: 0.001 };

    await runWrapped(host, { infiniteSessionConfig }, await sessionOf(host, chat));

    expect(host.model.requests.map(asksForSummary)).toEqual([false, true, false]);
  });

  test.for([
    ["rejects a native permission request by default", undefined, 0],
    ["lets a permissionPolicy approve one", "approve-once", 1],
  ])("%s", async ([, answer, runs]) => {
    host.model.enqueue(callTool("stamp", { text: "Asked" }), "Done.");
    await runWrapped(host, { permission: { answer } });

    expect(host.model.requests[0].runtime).toBe("copilot");
    expect(await host.witness.saw("stamp")).toHaveLength(runs);
  });

  test("drops a steering message whose sender loses the right before it is sent", async () => {
    const { model, openclaw, witness } = host;
    await openclaw.writeWorkspaceFile("notes.txt", "Notes");
    const steered = gate();
    model.enqueue({ ...READ_NOTES, text: ["Reading.", steered] }, "Done.");
    const run = runWrapped(host, {});
    await until(() => model.requests.length > 0, { timeoutMs: 30_000 });

    const refusal = witness.call("steer", { text: "In Latin", revoked: true }).catch(String);
    await witness.call("steer", { text: "In French" });
    steered.open();
    await run;

    expect(await refusal).toMatch(/no longer steer/);
    expect(model.requests.at(-1).text).toContain("In French");
    expect(model.requests.at(-1).text).not.toContain("In Latin");
  });
});

test("the plugin's settings bound the idle sessions and the silence of a turn", async () => {
  const { gateway, model } = host;
  const settings = (config) => ({ plugins: { entries: { copilot: { config } } } });
  const config = { pool: { maxSessions: 1 }, inactivityTimeoutMs: 2000 };
  await configureForTest(host, settings(config), settings(null));
  const [first, second] = [await gateway.openChat(), await gateway.openChat()];

  for (const chat of [first, second, first]) await converse(host, chat, "Hello");
  expect(await sessionOrigins(host, 1)).toEqual(["resumed"]);

  model.reset();
  model.enqueue({ text: "Once upon", end: "stall" });
  model.respondWith("Again.");
  const turn = first.start("Go on");
  await until(() => model.requests.length > 0);
  await expect.poll(() => model.requests[0].outcome, { timeout: 15_000 }).toBe("closed");
  await first.abort();
  await turn.done;
});
