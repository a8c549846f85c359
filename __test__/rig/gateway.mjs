// A gateway process for a throwaway OpenClaw, on a free loopback port, with a connected client.
//
//   const gateway = await startGateway(openclaw);
//   const chat = await gateway.openChat();   // see chat.mjs; gateway.client takes any method
//   await gateway.configure(patch);          // changes the live config
//   await gateway.restart({ env: { GH_TOKEN: token } });
//   await gateway.stop();                    // or stop("SIGKILL"); gateway.output is its log
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { isDeepStrictEqual } from "node:util";
import { Chat } from "./chat.mjs";
import { GatewayClient } from "./gateway-client.mjs";
import { freePort } from "./loopback.mjs";
import { endProcess } from "./processes.mjs";
import { until } from "./wait.mjs";

export const PID_FILE = "gateway.pid";
const PATIENCE = { timeoutMs: 180_000, intervalMs: 200 };

export async function startGateway(openclaw, options) {
  const gateway = new Gateway(openclaw);
  await gateway.start(options);
  return gateway;
}

class Gateway {
  #openclaw;
  #child;
  #token = randomUUID();
  output = "";

  constructor(openclaw) {
    this.#openclaw = openclaw;
  }

  get pid() {
    return this.#child.pid;
  }

  get running() {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** `env` applies to this start alone. */
  async start({ env } = {}) {
    const port = await freePort();
    // In the config, so that CLI commands on this state find the gateway.
    await this.#openclaw.configure({
      gateway: { port, bind: "loopback", auth: { mode: "token", token: this.#token } },
    });
    this.url = `ws://127.0.0.1:${port}`;
    this.#spawn(env);

    let refusal;
    try {
      this.client = await until(() => {
        if (!this.running) throw new Error("It exited");
        return this.connect().catch((error) => void (refusal = error));
      }, PATIENCE);
    } catch (cause) {
      await this.stop();
      throw new Error(`The gateway did not start (${refusal})\n${this.output}`, { cause });
    }
  }

  async stop(signal) {
    this.client?.close();
    if (!this.running) return;
    await Promise.all([once(this.#child, "exit"), endProcess(this.pid, signal)]);
    if (signal === "SIGKILL") this.#endPluginLease();
  }

  /** OpenClaw holds this lease briefly after a change of config. Left by a kill, it delays the next start by five minutes. */
  #endPluginLease() {
    const file = join(this.#openclaw.stateDir, "state/openclaw.sqlite");
    const database = new DatabaseSync(file, { timeout: 10_000 });
    database.exec("DELETE FROM state_leases WHERE scope = 'core:plugin-lifecycle'");
    database.close();
  }

  async restart(options) {
    await this.stop();
    await this.start(options);
  }

  /** One more client, beside `gateway.client`. */
  connect() {
    return GatewayClient.connect(this.url, this.#token);
  }

  /** A new chat, on the default model unless one is given. */
  async openChat({ model, runtime, agentId = "main" } = {}) {
    const chat = new Chat(this, `agent:${agentId}:${randomUUID()}`);
    if (model) await chat.select(model, runtime);
    return chat;
  }

  /** Like `openclaw.configure`, but waits until the running gateway has applied the change. */
  async configure(...patches) {
    const before = await this.client.request("config.get");
    const config = await this.#openclaw.readConfig();
    await this.#openclaw.configure(...patches);
    if (isDeepStrictEqual(config, await this.#openclaw.readConfig())) return;
    await until(async () => {
      // The gateway answers from its cache until it has noticed the new file.
      const { hash, configRevisionHash, appliedConfigHash } =
        await this.client.request("config.get");
      return hash !== before.hash && configRevisionHash === appliedConfigHash;
    }, PATIENCE);
  }

  #spawn(env) {
    const child = this.#openclaw.spawn(["gateway", "run"], {
      env: { OPENCLAW_SKIP_CHANNELS: "1", OPENCLAW_SKIP_CRON: "1", ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => (this.output += text));
    }
    const pidFile = join(this.#openclaw.root, PID_FILE);
    writeFileSync(pidFile, String(child.pid));
    child.once("exit", () => rmSync(pidFile, { force: true }));
    this.#child = child;
  }
}
