import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createCopilotClientPool } from "@openclaw/copilot";
import { defaultModel } from "../rig/config.mjs";
import { startConnectProxy } from "../rig/connect-proxy.mjs";
import { filesHolding } from "../rig/fixtures.mjs";
import { GITHUB_MODEL, GITHUB_TOKEN } from "../rig/github.mjs";
import { MODELS, useHost } from "../rig/host.mjs";
import {
  callTool,
  READ_NOTES,
  configureForTest,
  converse,
  copilotHomeOf,
  runEmbedded,
  runWrapped,
} from "./support.mjs";

const host = useHost();

const AUTO = { provider: "github-copilot", model: "auto" };

test("with no credential at all, the turn fails and says how to sign in", async () => {
  await expect(runEmbedded(host, AUTO)).rejects.toThrow(/GH_TOKEN|login/);
  expect(host.model.requests).toEqual([]);
});

test("auth profiles serve a turn, and the second is used when GitHub rejects the first", async () => {
  const { gateway, github, openclaw } = host;
  const profiles = {
    "github-copilot:old": "gho_about0to0expire",
    "github-copilot:new": GITHUB_TOKEN,
  };
  for (const [profileId, token] of Object.entries(profiles)) {
    const credential = { type: "token", provider: "github-copilot", token };
    await host.witness.call("addAuthProfile", {
      profileId,
      credential,
      agentDir: openclaw.agentDir,
    });
    github.tokens.add(token);
  }
  onTestFinished(() => gateway.client.request("models.authLogout", { provider: "github-copilot" }));
  const order = { "github-copilot": Object.keys(profiles) };
  await configureForTest(host, { auth: { order } }, { auth: null });

  const chat = await gateway.openChat({ model: MODELS.auto });
  expect(await converse(host, chat, "The code is 4711.")).toMatchObject({
    bearerToken: "gho_about0to0expire",
    body: { model: GITHUB_MODEL },
  });

  github.tokens.delete("gho_about0to0expire");
  const rotated = await converse(host, chat, "What is the code?");
  expect(rotated.bearerToken).toBe(GITHUB_TOKEN);
  expect(rotated.text).toContain("4711");
  expect(filesHolding(copilotHomeOf(host), GITHUB_TOKEN)).toEqual([]);
});

test("the logged-in user serves a turn, and gives way to a token variable unless useLoggedInUser is set", async () => {
  const { github, model } = host;
  const copilotHome = copilotHomeOf(host);
  github.tokens.add("gho_logged0in");
  await logIn(copilotHome, "gho_logged0in");
  model.respondWith("Hi.");

  await runEmbedded(host, AUTO);
  await setGatewayEnv({ OPENCLAW_GITHUB_TOKEN: GITHUB_TOKEN });
  await runEmbedded(host, AUTO);
  await runWrapped(host, { model: "auto", copilotHome, auth: { useLoggedInUser: true } });

  expect(model.requests).toMatchObject([
    { runtime: "copilot", bearerToken: "gho_logged0in" },
    { runtime: "copilot", bearerToken: GITHUB_TOKEN },
    { runtime: "copilot", bearerToken: "gho_logged0in" },
  ]);
});

async function setGatewayEnv(variables) {
  const { witness } = host;
  const before = await witness.call("setEnv", variables);
  onTestFinished(() => witness.call("setEnv", before));
}

/** Stores a login until the test ends. */
async function logIn(copilotHome, token) {
  // Offline mode switches logins off. A proxy that refuses all keeps the runtime on loopback.
  const wall = await startConnectProxy({ status: 403 });
  onTestFinished(wall.close);
  const walled = { HTTP_PROXY: wall.url, HTTPS_PROXY: wall.url, NO_PROXY: "127.0.0.1" };
  await setGatewayEnv({ ...walled, COPILOT_OFFLINE: null });

  const settings = join(copilotHome, "settings.json");
  await mkdir(copilotHome, { recursive: true, mode: 0o700 });
  await writeFile(settings, '{"storeTokenPlaintext":true}');
  const env = { ...host.openclaw.env, ...walled, COPILOT_OFFLINE: undefined };
  const pool = await createCopilotClientPool({ env });
  onTestFinished(async () => {
    await pool.logout({ copilotHome });
    await pool.dispose();
    await rm(settings);
    // The gateway's own runtime would stay logged in for later tests.
    await reload();
  });
  await pool.login({ copilotHome, token });
  // A runtime that an earlier test left in the pool is still offline.
  await reload();
}

const reload = () =>
  host.gateway.client.request("plugins.reload", { plugins: [{ pluginId: "copilot" }] });

test("with auto, gateway clients are told which model answers", async () => {
  await setGatewayEnv({ OPENCLAW_GITHUB_TOKEN: GITHUB_TOKEN });
  host.model.enqueue("Hi.");
  const announced = host.gateway.client.waitFor(
    "agent",
    ({ data }) => data.phase === "model" && data.model === GITHUB_MODEL,
  );
  await runEmbedded(host, AUTO);
  expect((await announced).data.provider).toBe("github-copilot");
});

test("what GitHub billed is OpenClaw's cost, the cap stops a loop, and /fast picks its tier", async () => {
  const { gateway, github, model, witness } = host;
  const settings = (config) => ({ plugins: { entries: { copilot: { config } } } });
  await setGatewayEnv({ OPENCLAW_GITHUB_TOKEN: GITHUB_TOKEN });
  await configureForTest(
    host,
    settings({ spendingCap: { perTurn: 5 }, autoTier: "efficiency" }),
    settings({ spendingCap: null, autoTier: null }),
  );
  // A chat can pick only from OpenClaw's catalog, which may be from before this token was set.
  await configureForTest(host, defaultModel(MODELS.auto), defaultModel(MODELS.byok));
  const chat = await gateway.openChat();
  await converse(host, chat, "Hello", [
    { ...READ_NOTES, credits: 1 },
    { text: "Hi.", credits: 3 },
  ]);
  expect(github.tier).toBe("efficiency");
  const cost = async () =>
    (await gateway.client.request("sessions.usage", { key: chat.sessionKey })).totals.totalCost;
  await expect.poll(cost, { timeout: 60_000 }).toBeCloseTo(0.04, 6);
  expect((await chat.send("/usage cost")).text).toMatch(/Session \$0\.04/);
  expect((await chat.send("/status")).text).toMatch(/Cost: \$0\.04/);
  expect(await chat.history()).toContainEqual(
    expect.objectContaining({ model: "auto", responseModel: GITHUB_MODEL }),
  );

  model.enqueue({ text: "They met.", credits: 10 });
  await gateway.client.request("sessions.compact", { key: chat.sessionKey });
  expect(github.tier).toBe("efficiency");
  await converse(host, chat, "Again", [
    { text: "", credits: 1 },
    { text: "Hi.", credits: 2 },
  ]);
  await expect.poll(cost, { timeout: 60_000 }).toBeCloseTo(0.17, 6);

  await chat.patch({ fastMode: true });
  model.reset();
  model.respondWith(() => ({ ...callTool("stamp"), credits: 2 }));
  const { text, error } = await chat.send("Loop");
  expect(github.tier).toBe("fast");
  expect(error ?? text).toContain("spendingCap.perTurn");
  expect([model.requests.length, (await witness.saw("stamp")).length]).toEqual([3, 3]);
  model.reset();
  const { toolResults } = await converse(host, chat, "Sum up");
  expect(toolResults.filter((result) => result.includes("Stamped"))).toHaveLength(3);
});
