// A throwaway OpenClaw, with its own home, state, temporary folder and workspace.
//
//   const openclaw = await createOpenClaw({ env: github.env });
//   await openclaw.installCopilot();   // before configure, or OpenClaw fetches another package
//   await openclaw.configure(provider("mine", model), route("mine/m1"), defaultModel("mine/m1"));
//   const { text } = await openclaw.agent("Hello");   // or startGateway(openclaw)
//   await openclaw.remove();
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdir, readFile, rename, rm, symlink, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { mergePatch, QUIET } from "./config.mjs";
import { runtimeEnv } from "./env.mjs";
import { CHECKOUT, packTarball, RUNTIME_PACKAGE, stagePackage } from "./package.mjs";
import { scratchDir } from "./scratch.mjs";

const CLI = join(CHECKOUT, "node_modules/openclaw/openclaw.mjs");
const PRELOAD = import.meta.resolve("./preload.mjs");
const COMPILE_CACHE = join(CHECKOUT, ".cache/node-compile");
const SYSTEM_VARIABLE = /^(PATH|LANG|LC_\w+|TZ|SHELL|USER|SYSTEMROOT)$/i;
const NETWORK_VARIABLE = /^(\w+_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_\w+|npm_config_registry)$/i;

/** `env` is added to every process. `online` lets OpenClaw and the runtime reach real services. */
export async function createOpenClaw({ env, online = false } = {}) {
  const openclaw = new OpenClaw(await scratchDir("openclaw"), {
    ...(online ? { ...inherited(NETWORK_VARIABLE), RIG_ONLINE: "1" } : runtimeEnv()),
    ...env,
  });
  for (const dir of [openclaw.workspace, openclaw.tmpDir, COMPILE_CACHE]) {
    await mkdir(dir, { recursive: true });
  }
  // Shared, for faster starts. NODE_COMPILE_CACHE would put a wrapper process around OpenClaw.
  await symlink(COMPILE_CACHE, join(openclaw.tmpDir, "node-compile-cache"), "junction");
  await openclaw.writeConfig(QUIET);
  await openclaw.configure({ logging: { file: openclaw.logFile } });
  return openclaw;
}

class OpenClaw {
  constructor(root, env) {
    this.root = root;
    this.home = join(root, "home");
    this.tmpDir = join(root, "tmp");
    this.logFile = join(root, "openclaw.log");
    this.stateDir = join(this.home, ".openclaw");
    this.workspace = join(this.stateDir, "workspace");
    this.agentDir = join(this.stateDir, "agents/main/agent");
    this.fallbackRuntime = join(this.stateDir, "npm-runtime/copilot", RUNTIME_PACKAGE);
    this.configFile = join(this.stateDir, "openclaw.json");
    this.env = {
      ...inherited(SYSTEM_VARIABLE),
      HOME: this.home,
      TMPDIR: this.tmpDir,
      NO_COLOR: "1",
      OPENCLAW_STATE_DIR: this.stateDir,
      OPENCLAW_DISABLE_BONJOUR: "1",
      OPENCLAW_EXEC_SHELL_SNAPSHOT: "0",
      OPENCLAW_NO_AUTO_UPDATE: "1",
      OPENCLAW_NO_RESPAWN: "1",
      OPENCLAW_OFFLINE: "1",
      ...env,
    };
  }

  spawn(args, { env, stdio } = {}) {
    const options = { cwd: this.home, env: { ...this.env, ...env }, stdio };
    return spawn(process.execPath, ["--import", PRELOAD, CLI, ...args], options);
  }

  /** Runs a CLI command to `{ code, stdout, stderr }`. With `check: false` a failure does not throw. */
  async run(args, { env, input, check = true } = {}) {
    const child = this.spawn(args, { env });
    child.stdin.end(input);
    const [stdout, stderr, [code]] = await Promise.all([
      readText(child.stdout),
      readText(child.stderr),
      once(child, "exit"),
    ]);
    if (check && code !== 0) {
      throw new Error(`openclaw ${args.join(" ")} exited with ${code}\n${stdout}${stderr}`);
    }
    return { code, stdout, stderr };
  }

  /** One `agent --local` turn, which OpenClaw refuses while this state's gateway runs. */
  async agent(message, { sessionId = randomUUID(), model, args = [], ...options } = {}) {
    const turn = ["agent", "--local", "--json", "--session-id", sessionId, "--message", message];
    const run = await this.run([...turn, ...(model ? ["--model", model] : []), ...args], options);
    if (run.code !== 0) return run;
    const result = JSON.parse(run.stdout);
    return { ...run, result, text: result.payloads.map(({ text }) => text).join("\n") };
  }

  /** Packs and installs the tarball, as a user would. */
  async installCopilot() {
    await this.install(await packTarball(this.root));
  }

  /** Links a copy of the built files, which is quicker and needs no registry. */
  async linkCopilot() {
    await this.link(await this.stageCopilot());
  }

  /** Returns the plugin's folder. The runtime is in the fallback folder, which OpenClaw does not copy on each load. */
  async stageCopilot() {
    await mkdir(dirname(this.fallbackRuntime), { recursive: true });
    await symlink(join(CHECKOUT, RUNTIME_PACKAGE), this.fallbackRuntime, "junction");
    return stagePackage(join(this.root, "copilot"));
  }

  /** Installs a plugin's tarball as a user would. Its dependencies come from the npm registry. */
  async install(tarball) {
    await this.#installPlugin([`npm-pack:${tarball}`], registryEnv());
  }

  /** Links a plugin's folder, such as a test-only plugin's. */
  async link(dir) {
    await this.#installPlugin(["--link", dir]);
  }

  #installPlugin(source, env) {
    return this.run(["plugins", "install", ...source, "--force", "--accept-capabilities"], { env });
  }

  async readConfig() {
    return JSON.parse(await readFile(this.configFile, "utf8"));
  }

  async writeConfig(config) {
    // A running gateway watches the file and must never see half of it.
    const draft = join(this.root, "openclaw.json.draft");
    await writeFile(draft, JSON.stringify(config, null, 2), { mode: 0o600 });
    await rename(draft, this.configFile);
  }

  /** Merges patches into the config file; `null` deletes a key. */
  async configure(...patches) {
    await this.writeConfig(patches.reduce(mergePatch, await this.readConfig()));
  }

  /** Stores a token under a profile id such as "github-copilot:work". */
  async addAuthProfile(profileId, token) {
    const [provider] = profileId.split(":");
    const args = ["models", "auth", "paste-token", "--provider", provider];
    await this.run([...args, "--profile-id", profileId], { input: `${token}\n` });
  }

  async removeAuthProfile(profileId) {
    await this.run(["models", "auth", "logout", profileId, "--yes"]);
  }

  async writeWorkspaceFile(name, content) {
    const path = join(this.workspace, name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
    return path;
  }

  remove() {
    return rm(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** What an install needs to reach the npm registry as the developer does. */
export function registryEnv() {
  const userConfig = process.env.npm_config_userconfig ?? join(homedir(), ".npmrc");
  return { ...inherited(NETWORK_VARIABLE), NPM_CONFIG_USERCONFIG: userConfig };
}

function inherited(names) {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => names.test(name)));
}
