import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { defaultModel, provider, route } from "../rig/config.mjs";
import { startConnectProxy } from "../rig/connect-proxy.mjs";
import { GITHUB_LOGIN, GITHUB_MODEL, GITHUB_TOKEN } from "../rig/github.mjs";
import { freePort } from "../rig/loopback.mjs";
import { copilot, useInstall } from "./commands-install.mjs";

const install = useInstall();
const run = (line, options) => copilot(install.openclaw, line, options);
const AUTO = "github-copilot/auto";
const NAMED = `github-copilot/${GITHUB_MODEL}`;
const ROUTED = { agentRuntime: { id: "copilot" } };
const WITH_TOKEN = { env: { GH_TOKEN: GITHUB_TOKEN } };

describe("setup", () => {
  test("shows the change and points to the login, and writes nothing unless told to", async () => {
    const before = await install.openclaw.readConfig();
    const { code, stdout } = await run("setup");

    expect(stdout).toMatch(/models\["github-copilot\/auto"\]\.agentRuntime\.id +- +"copilot"/);
    expect(stdout).toMatch(/agents\.defaults\.model +- +"github-copilot\/auto"/);
    expect(stdout).toContain("openclaw models auth login-github-copilot");
    expect(stdout).toContain("Pass --yes");
    expect(code).toBe(1);
    expect(await install.openclaw.readConfig()).toEqual(before);
  });

  test("keeps fallbacks and secret references, and admits the model to an allowlist that OpenClaw derives", async () => {
    const { openclaw, model } = install;
    await openclaw.configure(
      provider("mine", model, { apiKey: "${MY_KEY}" }),
      route("mine/m1", "openclaw"),
      defaultModel({ primary: "mine/m1", fallbacks: ["mine/m2"] }),
    );
    const env = { ...WITH_TOKEN.env, MY_KEY: "sk-from-the-environment" };
    const { code, json } = await run(`setup ${GITHUB_MODEL} --yes --json`, { env });

    expect(json).toMatchObject({
      ok: true,
      model: NAMED,
      written: true,
      checks: [{ name: "btw" }],
    });
    expect(code).toBe(0);
    const { agents, models } = await openclaw.readConfig();
    expect(agents.defaults).toMatchObject({
      model: { primary: NAMED, fallbacks: ["mine/m2"] },
      models: { [NAMED]: ROUTED, "mine/m1": { agentRuntime: { id: "openclaw" } } },
      modelPolicy: { allow: ["mine/m1", NAMED] },
    });
    expect(models.providers.mine.apiKey).toBe("${MY_KEY}");
  });

  test("with --agent and --keep-default, routes the model for that agent and no more", async () => {
    const { openclaw, model } = install;
    const entries = { main: {}, coder: { model: "mine/m2" } };
    await openclaw.configure(provider("mine", model), {
      agents: { ownership: "explicit", entries },
    });
    const { code } = await run("setup mine/m1 --agent coder --keep-default --yes");

    expect(code).toBe(0);
    const { agents } = await openclaw.readConfig();
    expect(agents.entries.coder).toEqual({ model: "mine/m2", models: { "mine/m1": ROUTED } });
    expect([agents.defaults.models, agents.entries.main.models]).toEqual([undefined, undefined]);
  });

  test.each([
    ["a native provider", "openai/gpt-5", "CONFIG_NATIVE_PROVIDER"],
    ["a model that the account lacks", "gpt-99", "This account cannot use github-copilot/gpt-99"],
  ])("refuses %s", async (_, model, reason) => {
    const before = await install.openclaw.readConfig();
    const { code, stdout } = await run(`setup ${model} --yes`, WITH_TOKEN);

    expect(stdout).toContain(reason);
    expect(code).toBe(1);
    expect(await install.openclaw.readConfig()).toEqual(before);
  });
});

describe("login", () => {
  test("takes a token from standard input, and serves other commands until the logout", async () => {
    const { openclaw, copilotHome } = install;
    // Offline mode turns logins off, so a proxy that refuses all keeps the runtime on loopback.
    const wall = await startConnectProxy({ status: 403 });
    onTestFinished(wall.close);
    const proxies = { HTTP_PROXY: wall.url, HTTPS_PROXY: wall.url, NO_PROXY: "127.0.0.1" };
    const env = { COPILOT_OFFLINE: undefined, ...proxies };
    await mkdir(copilotHome, { recursive: true });
    await writeFile(join(copilotHome, "settings.json"), '{ "storeTokenPlaintext": true }');
    await openclaw.configure(route(AUTO), {
      gateway: { port: await freePort(), auth: { mode: "token", token: "no-gateway-runs" } },
    });

    const login = await run("login", { env: { ...env, GH_TOKEN: "gho_x" }, input: GITHUB_TOKEN });
    expect(login.stdout).toContain(`logged in as ${GITHUB_LOGIN}. Its turns use the GH_TOKEN`);
    expect(login.code).toBe(0);

    const status = await run("status", { env });
    expect(status.stdout).toContain(`${GITHUB_LOGIN} on github.com, from the logged-in user`);
    expect(status.stdout).toMatch(/premium_interactions +75 of 300$/m);
    expect(status.stdout).toContain("No gateway can be reached");
    expect(status.code).toBe(0);

    expect(await run("logout --json", { env })).toMatchObject({ code: 0, json: { ok: true } });
    expect(await run("models --json", { env })).toMatchObject({
      code: 1,
      json: { ok: false, error: { code: "COPILOT_AUTH_INVALID" } },
    });
  });

  test("refuses a token given as an argument, and does not repeat it", async () => {
    const { code, stderr } = await run(`login --token=${GITHUB_TOKEN}`);

    expect(stderr).toContain("not as an argument");
    expect(code).toBe(1);
    expect(install.github.requests).toEqual([]);
  });
});

test("models lists what the account can use, and which of them are routed", async () => {
  await install.openclaw.configure(route(NAMED));
  const { code, stdout } = await run("models", WITH_TOKEN);

  expect(stdout).toMatch(/^github-copilot\/auto .* no$/m);
  expect(stdout).toMatch(/^github-copilot\/gpt-5-mini +264k +text\+image +low,medium,high +yes$/m);
  expect(code).toBe(0);
  expect(install.model.requests).toEqual([]);
});

test("an unknown agent is refused, and the known ones are named", async () => {
  const { code, stderr } = await run("status --agent nobody");

  expect(stderr).toContain('There is no agent "nobody". Pass --agent with one of: main.');
  expect(code).toBe(1);
});

test("--help lists the commands", async () => {
  const { code, stdout } = await run("--help");

  for (const name of ["doctor", "status", "models", "setup", "login", "logout"]) {
    expect(stdout).toMatch(new RegExp(`^  ${name} `, "m"));
  }
  expect(code).toBe(0);
});
