// One gateway with a provider for each API of the real servers, and a scripted one.
import { afterAll, beforeAll, beforeEach } from "vitest";
import { defaultModel, provider, route } from "../rig/config.mjs";
import { startGateway } from "../rig/gateway.mjs";
import { startModel } from "../rig/model.mjs";
import { createOpenClaw } from "../rig/openclaw.mjs";
import { REAL_MODEL, startLlamaServer, startOllama } from "../rig/real-servers.mjs";
import { startRecorder } from "./recorder.mjs";

export const SERVER_CONTEXT = 1536;
/** OpenClaw raises a cap under 16 on the Responses API. */
export const OUTPUT_CAP = 20;
export const SCRIPTED = "scripted/m1";

export const ENDPOINTS = [
  { server: "llama-server", api: "openai-completions", base: "/v1", path: "/v1/chat/completions" },
  { server: "llama-server", api: "openai-responses", base: "/v1", path: "/v1/responses" },
  { server: "llama-server", api: "anthropic-messages", base: "", path: "/v1/messages" },
  { server: "Ollama", api: "ollama", base: "", path: "/api/chat" },
];

/** The `params` of each provider's variants. */
const VARIANTS = { plain: {}, capped: { maxTokens: OUTPUT_CAP } };
const OLLAMA_VARIANTS = {
  plain: { num_ctx: SERVER_CONTEXT },
  capped: { num_ctx: SERVER_CONTEXT, maxTokens: OUTPUT_CAP },
  wide: { num_ctx: 8192 },
};

// The window is far more than the servers have, so that only they can report an overflow.
const MODEL = { id: REAL_MODEL, name: REAL_MODEL, contextWindow: 128_000, maxTokens: 40 };

// A CPU reads a few hundred tokens a second, and OpenClaw's usual prompt has many thousands.
const SHORT_PROMPT = {
  agents: { defaults: { skills: [], contextInjection: "never" } },
  tools: { allow: ["read"], fs: { workspaceOnly: true }, toolSearch: false },
};

export const modelRef = (api, variant = "plain") => `${api}-${variant}/${REAL_MODEL}`;

/** Its `openclaw`, `gateway`, `scripted` and `recorders` are there once a test runs. */
export function useRealHost() {
  const host = { recorders: {} };
  const cleanup = new AsyncDisposableStack();
  beforeAll(() => start(host, cleanup));
  afterAll(() => cleanup.disposeAsync());
  beforeEach(({ onTestFailed }) => {
    const recorders = Object.values(host.recorders);
    for (const { calls } of recorders) calls.length = 0;
    host.scripted.reset();
    const logStart = host.gateway.output.length;
    onTestFailed(() => {
      console.error(host.gateway.output.slice(logStart));
      for (const { request, status, answer } of recorders.flatMap(({ calls }) => calls)) {
        console.error(
          `${request.path} …${request.raw.slice(-600)}\n${status} …${answer.slice(-600)}`,
        );
      }
    });
  });
  return host;
}

async function start(host, cleanup) {
  const stopLater = (started) => cleanup.adopt(started, () => started.stop());
  const closeLater = (started) => cleanup.adopt(started, () => started.close());

  const llamaServer = stopLater(await startLlamaServer({ contextTokens: SERVER_CONTEXT }));
  const ollama = stopLater(await startOllama());
  host.recorders["llama-server"] = closeLater(await startRecorder(llamaServer.origin));
  host.recorders.Ollama = closeLater(await startRecorder(ollama.origin));
  host.scripted = closeLater(await startModel());

  host.openclaw = await createOpenClaw();
  await host.openclaw.linkCopilot();
  await host.openclaw.configure(
    SHORT_PROMPT,
    ...ENDPOINTS.flatMap((endpoint) => providersOf(endpoint, host.recorders[endpoint.server])),
    provider("scripted", host.scripted),
    route(SCRIPTED),
    defaultModel(SCRIPTED),
  );
  host.gateway = stopLater(await startGateway(host.openclaw));
}

function providersOf({ api, base }, { origin }) {
  const variants = api === "ollama" ? OLLAMA_VARIANTS : VARIANTS;
  return Object.entries(variants).flatMap(([variant, params]) => {
    const ref = modelRef(api, variant);
    return [
      provider(ref.split("/")[0], { baseUrl: origin + base }, { api, models: [MODEL] }),
      route(ref),
      { agents: { defaults: { models: { [ref]: { params } } } } },
    ];
  });
}
