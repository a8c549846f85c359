import { glob, mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { inspectConfig } from "../../dist/lib/index.cjs";
import { BYOK_KEY, defaultModel, provider, route } from "../rig/config.mjs";
import { GITHUB_TOKEN } from "../rig/github.mjs";
import { CHECKOUT } from "../rig/package.mjs";
import { copilot, useInstall } from "./commands-install.mjs";

const install = useInstall();
const AUTO = "github-copilot/auto";

const doctor = (flags, options) => copilot(install.openclaw, `doctor ${flags}`.trim(), options);
const failures = ({ json }) => json.checks.filter(({ status }) => status === "fail");
const matching = (pattern) => expect.stringMatching(pattern);

async function takeAway(pattern) {
  for await (const path of glob(pattern)) {
    const aside = join(install.openclaw.root, "taken-away");
    await rename(path, aside);
    onTestFinished(() => rename(aside, path));
  }
}

test("a good set-up passes with no model call, and says which credential wins and what would differ", async () => {
  const { openclaw, model, copilotHome } = install;
  const servers = { notes: { command: "node" }, off: { command: "node", enabled: false } };
  await openclaw.configure(
    provider("mine", model),
    route("mine/m1"),
    route("mine/m2"),
    route(AUTO),
    {
      mcp: { servers },
      agents: { defaults: { contextPruning: { mode: "cache-ttl" } } },
    },
  );
  const env = { GH_TOKEN: GITHUB_TOKEN, GITHUB_TOKEN: "gho_the0loser" };
  const { code, stdout } = await doctor("", { env, secrets: [env.GITHUB_TOKEN] });

  expect(stdout.trimEnd().split("\n")).toEqual([
    "Copilot doctor for agent main",
    matching(/^✓ addon +Loaded/),
    matching(/^✓ config .*mine\/m1/),
    `✓ home        ${copilotHome} is writable.`,
    matching(/^✓ runtime +Version \d.*copilot-runtime/),
    matching(/^✓ credential .*the GH_TOKEN environment variable. It comes before the GITHUB_TOKEN/),
    `✓ endpoint    Provider "mine" at ${model.origin} is allowed.`,
    matching(/^! setting .*Old tool results are not pruned/),
    matching(/^ +At: `agents.defaults.contextPruning.mode`/),
    matching(/^! btw .*do not read GH_TOKEN/),
    matching(/^ +Fix: .*--token-profile/),
    "",
    "No checks failed.",
  ]);
  expect(code).toBe(0);
  expect(model.requests).toEqual([]);
});

test("it names the settings that a subscription model cannot take, and writes that are stuck", async () => {
  const chat = join(install.copilotHome, "bindings", "a".repeat(32));
  const unwritten = [{ message: { role: "user", id: "u1", text: "Lost?" } }];
  await mkdir(chat, { recursive: true });
  await writeFile(join(chat, "binding.json"), JSON.stringify({ version: 2, unwritten }));
  const params = { temperature: 0.2, thinking: "high" };
  await install.openclaw.configure(route(AUTO), {
    agents: { defaults: { models: { [AUTO]: { params } } } },
  });
  const { json } = await doctor("--json", { env: { COPILOT_GITHUB_TOKEN: GITHUB_TOKEN } });
  const path = `agents.defaults.models["${AUTO}"].params`;
  expect(json.checks.filter(({ status }) => status === "warn")).toMatchObject([
    { path, message: matching(/cannot take temperature\.$/) },
    { path: `${path}.thinking`, message: matching(/GitHub chooses the think level/) },
    { name: "writes", message: matching(/has not taken yet: 1\./) },
  ]);
  const purge = await copilot(install.openclaw, "setup --undo --purge --yes --json");
  expect(purge.json.error.message).toContain("a purge would lose them");
});

test("--probe calls the default model once, with its secret references resolved", async () => {
  const { openclaw, model } = install;
  const secret = (id) => ({ source: "env", provider: "default", id });
  const settings = { apiKey: secret("MY_KEY"), headers: { "x-tenant": secret("MY_TENANT") } };
  await openclaw.configure(
    provider("mine", model, settings),
    route("mine/m1"),
    route("mine/m2"),
    defaultModel("mine/m2"),
  );
  model.enqueue("OK");
  const env = { MY_KEY: BYOK_KEY, MY_TENANT: "tenant-7" };
  const { code, json } = await doctor("--probe --json", { env, secrets: [env.MY_TENANT] });

  expect(json.checks.at(-1)).toEqual({
    name: "probe",
    status: "ok",
    message: matching(/^mine\/m2 answered in \d+ ms/),
  });
  expect([code, json.ok]).toEqual([0, true]);
  expect(model.requests).toHaveLength(1);
  expect(model.requests[0].bearerToken).toBe(BYOK_KEY);
  expect(model.requests[0].headers["x-tenant"]).toBe("tenant-7");
});

test("no credential, a refused endpoint, a native provider id and a disallowed model are each named once, with a fix", async () => {
  const { openclaw, model } = install;
  await openclaw.configure(
    provider("guarded", model, { request: {} }),
    provider("ollama", model),
    provider("mine", model),
    ...[AUTO, "guarded/m1", "ollama/m1", "mine/m1"].map((ref) => route(ref)),
    { agents: { defaults: { modelPolicy: { allow: [AUTO, "guarded/*", "ollama/*"] } } } },
  );
  const run = await doctor("--json");

  const byCode = failures(run).toSorted((a, b) => a.code.localeCompare(b.code));
  expect(byCode).toMatchObject([
    {
      code: "CONFIG_ENDPOINT_REFUSED",
      path: "models.providers.guarded.baseUrl",
      fix: matching(/allowPrivateNetwork/),
    },
    {
      code: "CONFIG_MODEL_NOT_ALLOWED",
      path: "agents.defaults.modelPolicy.allow",
      fix: matching(/mine\//),
    },
    { code: "CONFIG_NATIVE_PROVIDER", message: matching(/ollama/), fix: matching(/custom id/) },
    {
      name: "credential",
      code: "COPILOT_AUTH_INVALID",
      message: matching(/no GitHub token.*openclaw models auth login-github-copilot/),
    },
  ]);
  expect([run.code, run.json.ok]).toEqual([1, false]);
  expect(model.requests).toEqual([]);
});

test("a rejected token, an unknown host name and a rejected BYOK key are each named with a fix", async () => {
  const { openclaw, model } = install;
  await openclaw.configure(
    provider("mine", model),
    // The rig answers every lookup of a name itself, with "not found".
    provider("typo", { baseUrl: "https://models.example.invalid/v1" }, { request: {} }),
    ...[AUTO, "mine/m1", "typo/m1"].map((ref) => route(ref)),
    defaultModel("mine/m1"),
  );
  model.respondWith({ status: 401, body: { error: { message: `Wrong key ${BYOK_KEY}` } } });
  const token = "ghs_not0accepted0here";
  const run = await doctor("--probe --json", { env: { GH_TOKEN: token }, secrets: [token] });

  expect(failures(run)).toMatchObject([
    {
      name: "credential",
      code: "COPILOT_AUTH_REJECTED",
      message: matching(/GH_TOKEN environment variable.*ghs_.*Unset that variable/),
    },
    { name: "endpoint", message: matching(/ENOTFOUND/), fix: matching(/providers\.typo\.baseUrl/) },
    { name: "probe", code: "COPILOT_AUTH_REJECTED", message: matching(/HTTP 401.*apiKey/) },
  ]);
  expect(run.stdout).not.toContain("COPILOT_PROVIDER_API_KEY");
  expect(run.code).toBe(1);
});

test("a home that cannot be written and a config with no route are each named with a fix", async () => {
  const { openclaw, copilotHome } = install;
  // Root ignores permission bits, but not a file where the folder should be.
  await mkdir(openclaw.agentDir, { recursive: true });
  await writeFile(copilotHome, "");
  const run = await doctor("--json");

  expect(failures(run)).toMatchObject([
    { name: "config", fix: matching(/openclaw copilot setup/) },
    { name: "home", code: "COPILOT_STORAGE_FAILED", message: matching(/Make it a writable/) },
  ]);
  expect(failures(run)[1].message).toContain(copilotHome);
  expect(run.code).toBe(1);
});

test("a missing runtime is named once, with the command that installs it", async () => {
  await install.openclaw.configure(route(AUTO));
  await takeAway(dirname(install.openclaw.fallbackRuntime));
  const run = await doctor("--probe --json", { env: { GH_TOKEN: GITHUB_TOKEN } });

  expect(failures(run)).toMatchObject([
    {
      name: "runtime",
      code: "COPILOT_SDK_MISSING",
      message: matching(/openclaw plugins install @openclaw\/copilot/),
    },
  ]);
  expect(run.code).toBe(1);
});

test("a missing binary is named, with how to get one", async () => {
  await install.openclaw.configure(route(AUTO));
  await takeAway(join(install.pluginDir, "*.node"));
  const { code, stdout } = await doctor("");

  expect(stdout).toMatch(/✗ addon +COPILOT_BINARY_MISSING.*openclaw plugins install/);
  expect(code).toBe(1);
});

test("an allowlist that holds the npm name hides the command, as the manual quotes, and inspectConfig names the fix", async () => {
  const { openclaw } = install;
  await openclaw.configure(route(AUTO), { plugins: { allow: ["@openclaw/copilot"] } });
  const { code, stderr } = await doctor("");
  const manual = await readFile(join(CHECKOUT, "docs/commands.md"), "utf8");
  const { problems } = await inspectConfig(await readFile(openclaw.configFile, "utf8"));

  expect(code).not.toBe(0);
  expect(stderr).toContain(manual.match(/^> (.*plugins\.allow.*)$/m)[1]);
  expect(problems).toMatchObject([
    { code: "CONFIG_PLUGIN_NOT_ALLOWED", path: "plugins.allow", fix: matching(/"copilot"/) },
  ]);
});
