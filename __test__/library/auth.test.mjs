import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { resolveCopilotAuth } from "@openclaw/copilot";
import { BYOK_KEY } from "../rig/config.mjs";
import { GITHUB_TOKEN_VARIABLES } from "../rig/env.mjs";
import { startLibrary, startSubscription } from "../rig/library.mjs";
import { installRuntimeTap } from "../rig/runtime-tap.mjs";

const home = resolve("/home/ada");
const resolveAuth = (input) => resolveCopilotAuth({ env: {}, homeDir: () => home, ...input });

test("with nothing set, the agent's logged-in user is used", async () => {
  expect(await resolveAuth({ agentId: "Main", env: { GH_TOKEN: undefined } })).toEqual({
    authMode: "useLoggedInUser",
    agentId: "main",
    copilotHome: join(home, ".openclaw/agents/main/copilot"),
    source: "the logged-in user",
  });
});

test("an auth profile gives its trimmed token, a fingerprint and the tenant", async () => {
  const auth = await resolveAuth({
    agentDir: join(home, "agent"),
    resolvedApiKey: " abc\n",
    authProfileId: "github-copilot:work",
    githubDomain: "Acme.ghe.com",
    env: { OPENCLAW_GITHUB_TOKEN: "gho_other" },
  });
  expect(auth).toEqual({
    authMode: "gitHubToken",
    agentId: "copilot",
    copilotHome: join(home, "agent/copilot"),
    githubDomain: "acme.ghe.com",
    source: 'the auth profile "github-copilot:work"',
    gitHubToken: "abc",
    authProfileId: "github-copilot:work",
    authProfileVersion: "sha256:ba7816bf8f01",
  });
});

test("each variable gives way to those before it, unless they are blank", async () => {
  const env = Object.fromEntries(GITHUB_TOKEN_VARIABLES.map((name) => [name, `gho_${name}`]));
  for (const name of GITHUB_TOKEN_VARIABLES) {
    expect(await resolveAuth({ env })).toMatchObject({
      gitHubToken: `gho_${name}`,
      authProfileId: `env:${name}`,
    });
    env[name] = " ";
  }
});

test.each([
  ["a profile without its token", { authProfileId: "github-copilot:gone" }, "AUTH_INVALID"],
  ["a token without its profile", { auth: { gitHubToken: "gho_own" } }, "AUTH_INVALID"],
  ["a domain that is not GitHub's", { githubDomain: "ghe.com.example.test" }, "AUTH_INVALID"],
  ["an agent id that is a path", { agentId: "../main" }, "INVALID_INPUT"],
])("%s is an error, not a fall-through to the environment", async (_, input, code) => {
  await expect(resolveAuth({ ...input, env: { GH_TOKEN: "gho_env" } })).rejects.toMatchObject({
    code: `COPILOT_${code}`,
  });
});

test("a classic token is refused by name before a runtime starts", async () => {
  const { turn, runtimePid } = await startSubscription({ GITHUB_TOKEN: "ghp_dummy0value" });
  const error = await turn("Go").catch((thrown) => thrown);
  expect(error.code).toBe("COPILOT_AUTH_INVALID");
  expect(error.message).toMatch(/GITHUB_TOKEN environment variable.*\(ghp_\).*Unset/);
  expect(error.message).not.toContain("dummy0value");
  expect(await runtimePid()).toBeUndefined();
});

test("an installation token that GitHub turns down is named by variable and kind", async () => {
  const { turn } = await startSubscription({ GITHUB_TOKEN: "ghs_dummy0value" });
  const error = await turn("Go").catch((thrown) => thrown);
  expect(error.code).toBe("COPILOT_AUTH_REJECTED");
  expect(error.message).toMatch(/GITHUB_TOKEN environment variable.*\(ghs_\).*Unset/);
  expect(error.message).not.toContain("dummy0value");
});

test("an installation token that GitHub accepts serves a turn", async () => {
  const { turn, github, model } = await startSubscription({ GITHUB_TOKEN: "ghs_allowed" });
  github.tokens.add("ghs_allowed");
  model.enqueue("Here.");
  expect((await turn("Go")).text).toBe("Here.");
});

test("ALL_PROXY reaches the runtime, and GH_HOST does unless the token is a profile's", async () => {
  const tap = await installRuntimeTap({ offline: true });
  const passed = { ALL_PROXY: "http://127.0.0.1:9", GH_HOST: "tenant.invalid" };
  const { pool, request } = await startSubscription(
    { ...passed, GH_TOKEN: "gho_variable" },
    { installDir: tap.installDir },
  );
  await pool.startRuntime(request);
  await pool.startRuntime({
    ...request,
    resolvedApiKey: "gho_profile",
    authProfileId: "github-copilot:one",
  });
  const seen = tap.launches().map(({ env: { ALL_PROXY, GH_HOST } }) => ({ ALL_PROXY, GH_HOST }));
  expect(seen).toEqual([passed, { ALL_PROXY: passed.ALL_PROXY }]);
});

test("a BYOK turn ignores a stray GitHub token", async () => {
  const env = { ...process.env, GITHUB_TOKEN: "ghp_dummy0value" };
  const { turn, model } = await startLibrary({ env });
  model.enqueue("Here.");
  expect((await turn("Go")).text).toBe("Here.");
  expect(model.requests[0].bearerToken).toBe(BYOK_KEY);
});
