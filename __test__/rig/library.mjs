// A pool on the real runtime with a scripted model, closed when the test ends:
//
//   const { model, turn } = await startLibrary();
//   model.enqueue("Hello.");
//   const result = await turn("Hi");   // or turn("Hi", { tools, sessionId, ... })
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createCopilotClientPool } from "@openclaw/copilot";
import { BYOK_KEY } from "./config.mjs";
import { startConnectProxy } from "./connect-proxy.mjs";
import { byokModel } from "./fixtures.mjs";
import { startGitHub } from "./github.mjs";
import { startModel } from "./model.mjs";
import { scratchDir } from "./scratch.mjs";

export async function startLibrary(poolOptions = {}) {
  const model = await startModel();
  onTestFinished(model.close);
  const home = await scratchDir("home");
  const logs = [];
  const library = {
    model,
    home,
    logs,
    /** What every turn is given, unless it says otherwise. */
    request: {
      copilotHome: home,
      sessionId: "chat",
      model: byokModel(model),
      resolvedApiKey: BYOK_KEY,
    },
    turn: (prompt, fields) => library.pool.runTurn({ ...library.request, prompt, ...fields }),
    /** Another pool on the same files, as a second process would have. */
    async openPool() {
      const pool = await createCopilotClientPool({
        onLog: (level, message) => logs.push(`${level}: ${message}`),
        ...poolOptions,
      });
      onTestFinished(() => pool.dispose());
      return pool;
    },
    async restart() {
      await library.pool.dispose();
      library.pool = await library.openPool();
    },
    runtimePid: async () => (await library.pool.stats()).runtimes[0]?.pid,
    sessionFolders: () => foldersIn(join(home, "openclaw-runtime/session-state")),
    bindingFolders: () => foldersIn(join(home, "bindings")),
  };
  library.pool = await library.openPool();
  return library;
}

/** The same, on the GitHub stand-in. The test may change `env` between turns. */
export async function startSubscription(variables, { logins, ...poolOptions } = {}) {
  const env = { ...process.env, HOME: await scratchDir("user"), ...variables };
  const library = await startLibrary({ env, ...poolOptions });
  const github = await startGitHub(library.model);
  onTestFinished(github.close);
  Object.assign(env, github.env);
  if (logins) {
    // Offline mode switches logins off. A proxy that refuses all keeps the runtime on loopback in its place.
    const wall = await startConnectProxy({ status: 403 });
    onTestFinished(wall.close);
    Object.assign(env, {
      COPILOT_OFFLINE: undefined,
      HTTP_PROXY: wall.url,
      HTTPS_PROXY: wall.url,
      NO_PROXY: "127.0.0.1",
    });
  }
  library.request = { copilotHome: library.home, sessionId: "chat", model: "auto" };
  const allowPlainLogin = () =>
    writeFileSync(join(library.home, "settings.json"), '{"storeTokenPlaintext":true}');
  return Object.assign(library, { github, env, allowPlainLogin });
}

function foldersIn(parent) {
  const entries = existsSync(parent) ? readdirSync(parent, { withFileTypes: true }) : [];
  return entries
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith("."))
    .map((entry) => join(parent, entry.name));
}
