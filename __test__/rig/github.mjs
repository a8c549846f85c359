// A stand-in for GitHub's Copilot API, whose completions come from a scripted model.
//
//   const github = await startGitHub(model);
//   ... give the runtime `github.env` and the token GITHUB_TOKEN ...
//   github.tokens.add("gho_second");   // any token outside this set gets 401
//   github.models = [githubModel("tiny", 32_000)];   // `auto` picks the first
//
// `github.requests` holds every request; completions are in `model.requests` too.
import { createServer } from "node:http";
import { runtimeEnv } from "./env.mjs";
import { listen } from "./loopback.mjs";
import { sendJson } from "./reply.mjs";
import { RecordedRequest } from "./request.mjs";

export const GITHUB_TOKEN = "gho_scripted0account0token";
export const GITHUB_LOGIN = "octocat";
/** The one model on offer by default, and so the one that `auto` picks. */
export const GITHUB_MODEL = "gpt-5-mini";

const ACCOUNT = {
  login: GITHUB_LOGIN,

  quota_snapshots: {
    chat: { entitlement: 0, remaining: 0, percent_remaining: 100, unlimited: true },
    premium_interactions: {
      entitlement: 300,
      remaining: 225,
      percent_remaining: 75,
      unlimited: false,
    },
  },
};

const MODEL_ENTRY = {
  id: GITHUB_MODEL,
  name: "GPT-5 mini",
  object: "model",
  vendor: "OpenAI",
  version: GITHUB_MODEL,
  preview: false,
  model_picker_enabled: true,
  policy: { state: "enabled", terms: "" },
  supported_endpoints: ["/chat/completions"],
  capabilities: {
    type: "chat",
    family: GITHUB_MODEL,
    tokenizer: "o200k_base",
    limits: {
      max_context_window_tokens: 264_000,
      max_prompt_tokens: 128_000,
      max_output_tokens: 64_000,
    },
    supports: {
      streaming: true,
      tool_calls: true,
      parallel_tool_calls: true,
      vision: true,
      reasoning_effort: ["low", "medium", "high"],
    },
  },
};

/** An entry for `github.models`, whose prompts may hold `promptTokens`. */
export function githubModel(id, promptTokens, efforts = ["low", "medium", "high"]) {
  const limits = {
    max_context_window_tokens: promptTokens + 4096,
    max_prompt_tokens: promptTokens,
    max_output_tokens: 4096,
  };
  const supports = { ...MODEL_ENTRY.capabilities.supports, reasoning_effort: efforts };
  const capabilities = { ...MODEL_ENTRY.capabilities, family: id, limits, supports };
  return { ...MODEL_ENTRY, id, name: id, version: id, capabilities };
}

const AUTO_TIERS = ["balance", "efficiency", "fast", "intelligence"].map((id) => ({
  id,
  display_name: id,
  description: "Picks the scripted model",
  type: "auto",
  status: { enabled: id !== "intelligence" },
}));

export async function startGitHub(model) {
  const server = createServer((incoming, response) =>
    RecordedRequest.read(incoming, response).then(
      (request) => answer(request, response),
      () => response.destroy(),
    ),
  );
  const { port, close } = await listen(server);
  const origin = `http://127.0.0.1:${port}`;

  const routes = {
    "GET /copilot_internal/user": () => ({ ...ACCOUNT, endpoints: { api: origin } }),
    "GET /meta": () => ({
      models: { data: github.models },
      auto: { default_tier: "balance", tiers: AUTO_TIERS },
    }),
    "POST /auto": () => ({
      session_token: "scripted-auto-session",
      expires_at: Math.floor(Date.now() / 1000) + 3600,
      selected_model: github.models[0],
    }),
  };

  function answer(request, response) {
    github.requests.push(request);
    const route = `${request.method} ${new URL(request.path, origin).pathname}`;
    if (!github.tokens.has(request.bearerToken)) {
      return sendJson(response, 401, { message: "Bad credentials" });
    }
    if (route === "POST /chat/completions") return model.answer(request, response);
    if (route in routes) return sendJson(response, 200, routes[route]());
    return sendJson(response, 404, { message: "Not Found" });
  }

  const github = {
    origin,
    env: runtimeEnv(origin),
    tokens: new Set([GITHUB_TOKEN]),
    models: [MODEL_ENTRY],
    requests: [],
    close,
    /** The tier that `auto` was last asked for. */
    get tier() {
      return github.requests.findLast(({ path }) => path === "/auto").body.tier;
    },
    reset() {
      github.tokens = new Set([GITHUB_TOKEN]);
      github.models = [MODEL_ENTRY];
      github.requests = [];
    },
  };
  return github;
}
