// Registration, selection, and the calls that are not turns.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import * as doctor from "../../dist/doctor-contract-api.js";
import plugin from "../../dist/plugin/entry.js";
import { createCopilotAgentHarness } from "../../dist/plugin/harness.js";
import { filesHolding } from "../rig/fixtures.mjs";
import { useHost } from "../rig/host.mjs";
import { CHECKOUT } from "../rig/package.mjs";
import { runtimeProcesses } from "../rig/processes.mjs";
import { converse, copilotHomeOf, runWrapped } from "./support.mjs";

describe("registration", () => {
  test.for([
    ["full", 1],
    ["discovery", 1],
    ["tool-discovery", 1],
    ["cli-metadata", 0],
    ["setup-only", 0],
  ])("in mode %s adds %i harness, and opens nothing", async ([registrationMode, count]) => {
    const before = await runtimeProcesses();
    const api = {
      registrationMode,
      registerAgentHarness: vi.fn(),
      lifecycle: { onDispose: vi.fn() },
      get runtime() {
        throw new Error("The host's stores are not to be opened while loading");
      },
    };

    plugin.register(
      new Proxy(api, { get: (known, name) => (name in known ? known[name] : () => {}) }),
    );

    expect(api.registerAgentHarness).toHaveBeenCalledTimes(count);
    expect(await runtimeProcesses()).toEqual(before);
  });

  test("gives the doctor nothing to repair, and names the session state that is ours", async () => {
    const manifest = JSON.parse(await readFile(join(CHECKOUT, "openclaw.plugin.json"), "utf8"));
    const cfg = { plugins: {} };

    expect(doctor.legacyConfigRules).toEqual([]);
    expect(doctor.normalizeCompatibilityConfig({ cfg })).toEqual({ config: cfg, changes: [] });
    expect(manifest.sessionRouteStateOwners).toMatchObject([
      {
        providerIds: ["github-copilot"],
        runtimeIds: ["copilot"],
        cliSessionKeys: ["copilot"],
        authProfilePrefixes: ["github-copilot:"],
      },
    ]);
  });
});

describe("selection", () => {
  const { supports } = createCopilotAgentHarness();
  const endpoint = { api: "openai-responses", baseUrl: "https://api.example.com/v1" };
  const ask = (provider, facts) => supports({ provider, requestedRuntime: "copilot", ...facts });

  test("is by opt-in only", () => {
    expect(ask("github-copilot").supported).toBe(true);
    expect(ask("github-copilot", { requestedRuntime: "auto" }).supported).toBe(false);
  });

  test("takes a custom provider with a supported API", () => {
    expect(ask("custom-proxy", { modelProvider: endpoint }).supported).toBe(true);
    const gemini = { ...endpoint, api: "google-generative-ai" };
    expect(ask("custom-proxy", { modelProvider: gemini }).supported).toBe(false);
  });

  test("leaves a provider with the plugin that owns it, and says what to do", () => {
    expect(ask("acme", { modelProvider: endpoint, providerOwnerPluginIds: ["acme"] })).toEqual({
      supported: false,
      reason: expect.stringMatching(/custom.* id/),
    });
  });
});

describe("in a gateway", () => {
  const host = useHost();

  test("/btw takes OpenClaw's own path", async () => {
    const chat = await host.gateway.openChat();
    await converse(host, chat, "Hello");
    const answered = host.gateway.client.waitFor("chat.side_result");
    host.model.enqueue("An aside.");

    await chat.send("/btw what time is it?");

    expect((await answered).text).toBe("An aside.");
    expect(host.model.requests.at(-1).runtime).toBe("openclaw");
  });

  test("an isolated completion has no tools or guidance, and leaves no file", async () => {
    host.model.enqueue("A title.");
    const completion = await host.witness.call("complete", {
      systemPrompt: "Write a title.",
      messages: [{ role: "user", content: "About tamarinds" }],
      execution: { mode: "isolated-agent-runtime" },
    });

    expect(completion).toMatchObject({ text: "A title.", usage: { totalTokens: 110 } });
    expect(host.model.requests).toMatchObject([
      { runtime: "copilot", systemPrompt: "Write a title.", toolNames: [] },
    ]);
    expect(filesHolding(copilotHomeOf(host), "tamarinds")).toEqual([]);
  });

  describe("another harness that calls runCopilotAttempt", () => {
    test("can set the home, the effort and native hooks, and learns which runtime ran", async () => {
      host.model.enqueue("Hi.");
      await runWrapped(host, {}, { prompt: "Hello, pomelo" });

      expect(host.model.requests).toMatchObject([
        { runtime: "copilot", body: { reasoning_effort: "low" } },
      ]);
      expect((await host.witness.sees("native hook")).prompt).toContain("Hello, pomelo");
      expect(filesHolding(join(host.openclaw.agentDir, "wrapped"), "pomelo")).not.toEqual([]);
      const artifact = await host.witness.sees("artifact");
      const { validate } = createCopilotAgentHarness().runtimeArtifact;
      expect(await validate(artifact)).toBe(true);
      expect(await validate({ ...artifact, fingerprint: "other" })).toBe(false);
    });

    test("is refused before any request if it expects another runtime", async () => {
      const run = runWrapped(host, {}, { prompt: "On another runtime" });

      await expect(run).rejects.toThrow("has changed since it was verified");
      expect(host.model.requests).toEqual([]);
    });
  });
});
