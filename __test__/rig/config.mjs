// Pieces of OpenClaw configuration, to pass to `openclaw.configure(...pieces)`:
//
//   configure(provider("mine", model), route("mine/m1"), defaultModel("mine/m1"));

export const BYOK_KEY = "sk-scripted-0123456789abcdef";

/** A custom provider served by a scripted model. `settings` replace or add provider fields. */
export function provider(id, model, settings) {
  const entry = {
    baseUrl: model.baseUrl,
    apiKey: BYOK_KEY,
    api: "openai-completions",
    request: { allowPrivateNetwork: true },
    models: ["m1", "m2"].map((name) => ({ id: name, name, contextWindow: 128_000 })),
    ...settings,
  };
  return { models: { providers: { [id]: entry } } };
}

/** Sends a model's turns to a runtime: "copilot", or "openclaw" for the built-in one. */
export function route(modelRef, runtime = "copilot") {
  return { agents: { defaults: { models: { [modelRef]: { agentRuntime: { id: runtime } } } } } };
}

export function defaultModel(modelRef) {
  return { agents: { defaults: { model: modelRef } } };
}

/** Turns off all that OpenClaw would otherwise do unasked. */
export const QUIET = {
  agents: { defaults: { heartbeat: { every: "0m" }, skipBootstrap: true } },
  discovery: { mdns: { mode: "off" } },
  gateway: { mode: "local", controlUi: { enabled: false } },
  models: { catalogRefresh: { enabled: false } },
  update: { checkOnStart: false },
};

/** JSON merge patch: objects merge, `null` deletes, anything else replaces. */
export function mergePatch(target, patch) {
  if (typeof patch !== "object" || Array.isArray(patch)) return patch;
  const merged = typeof target === "object" && !Array.isArray(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else merged[key] = mergePatch(merged[key], value);
  }
  return merged;
}
