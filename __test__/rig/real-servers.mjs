// Real model servers on loopback, with a small model. scripts/real-servers.mjs fetches them.
//
//   const server = await startLlamaServer({ contextTokens: 2048 });   // or startOllama()
//   ... point a provider at server.origin, with the model REAL_MODEL; server.output is its log ...
//   await server.stop();
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { freePort } from "./loopback.mjs";
import { CHECKOUT } from "./package.mjs";
import { endProcess } from "./processes.mjs";
import { scratchDir } from "./scratch.mjs";
import { until } from "./wait.mjs";

const MODELS_DIR = join(CHECKOUT, ".cache/models");

export const REAL_MODEL = "smollm2";
export const MODEL_FILE = join(MODELS_DIR, `${REAL_MODEL}.gguf`);
export const OLLAMA_STORE = join(MODELS_DIR, "ollama");
export const OLLAMA = join(CHECKOUT, ".cache/ollama/bin/ollama");
export const OLLAMA_TEMPLATE = join(import.meta.dirname, "templates/ollama.gotmpl");
export const SERVER_PID_FILE = "server.pid";

const LLAMA_SERVER = join(CHECKOUT, ".cache/llama.cpp/bin/llama-server");
const LLAMA_TEMPLATE = join(import.meta.dirname, "templates/llama-server.jinja");

/** Serves chat completions, Responses and Anthropic's messages. */
export async function startLlamaServer({ contextTokens, threads = 1 }) {
  const port = await freePort();
  const settings = {
    "--host": "127.0.0.1",
    "--port": port,
    "--model": MODEL_FILE,
    "--alias": REAL_MODEL,
    "--chat-template-file": LLAMA_TEMPLATE,
    "--ctx-size": contextTokens,
    "--parallel": 1,
    "--threads": threads,
    "--device": "none",
    "--temp": 0,
  };
  const args = ["--jinja", "--offline", "--no-webui", ...Object.entries(settings).flat()];
  return startServer(LLAMA_SERVER, args, { port, readyPath: "/health" });
}

/** A request's `num_ctx` sets the context. The result's `env` points Ollama's CLI at the server. */
export async function startOllama({ store = OLLAMA_STORE } = {}) {
  const port = await freePort();
  const env = {
    OLLAMA_HOST: `127.0.0.1:${port}`,
    OLLAMA_MODELS: store,
    OLLAMA_NO_CLOUD: "1",
    OLLAMA_NUM_PARALLEL: "1",
  };
  return startServer(OLLAMA, ["serve"], { port, readyPath: "/api/version", env });
}

async function startServer(program, args, { port, readyPath, env: ownEnv }) {
  const home = await scratchDir("server");
  const env = { PATH: process.env.PATH, HOME: home, TMPDIR: home, ...ownEnv };
  const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "pipe"] });
  const running = () => child.exitCode === null && child.signalCode === null;
  const server = {
    origin: `http://127.0.0.1:${port}`,
    env,
    output: "",
    async stop() {
      if (running()) await Promise.all([once(child, "exit"), endProcess(child.pid)]);
      await rm(home, { recursive: true, force: true });
    },
  };

  try {
    await once(child, "spawn");
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => (server.output += text));
    }
    const pidFile = join(home, SERVER_PID_FILE);
    writeFileSync(pidFile, String(child.pid));
    child.once("exit", () => rmSync(pidFile, { force: true }));
    await until(
      async () => {
        if (!running()) throw new Error("It exited");
        return (await fetch(server.origin + readyPath).catch(() => undefined))?.ok;
      },
      { timeoutMs: 60_000, intervalMs: 200 },
    );
  } catch (cause) {
    await server.stop();
    throw new Error(`${program} did not start\n${server.output}`, { cause });
  }
  return server;
}
