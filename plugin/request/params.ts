// OpenClaw's `params`, as the options of its request builders and as fields to add afterwards.
import type { Fields, RequestSource } from "../openclaw/request-builder.js";

/** A request that gives one of these replaces all of the config's. */
const OF_ONE_REQUEST = ["stop", "responseFormat", "response_format"];
const LEGACY_RETENTIONS: Record<string, string> = { "5m": "short", "1h": "long" };

export function mergeParams(configured: Fields, ofRequest: Fields): Fields {
  const given = Object.entries(ofRequest).filter(([, value]) => value !== undefined);
  const replaces = given.some(([name]) => OF_ONE_REQUEST.includes(name));
  const kept = Object.entries(configured).filter(
    ([name]) => !replaces || !OF_ONE_REQUEST.includes(name),
  );
  return Object.fromEntries([...kept, ...given]);
}

export function builderOptions({ model, params }: RequestSource): Fields {
  const legacy = model.api === "anthropic-messages" ? String(params.cacheControlTtl) : "";
  const stop = [params.stop].flat().filter((text) => typeof text === "string" && text !== "");
  const options = {
    temperature: asNumber(params.temperature),
    topP: asNumber(params.topP),
    maxTokens: asNumber(params.maxTokens),
    frequencyPenalty: asNumber(params.frequencyPenalty ?? params.frequency_penalty),
    presencePenalty: asNumber(params.presencePenalty ?? params.presence_penalty),
    seed: asNumber(params.seed),
    stop: stop.length > 0 ? stop : undefined,
    responseFormat: asFields(params.response_format ?? params.responseFormat),
    cacheRetention:
      ["none", "short", "long"].find((name) => name === params.cacheRetention) ??
      LEGACY_RETENTIONS[legacy],
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}

/** The built-in runtime adds these in wrappers that the host does not export. */
export function withExtraFields(
  built: Fields,
  { model, params }: Pick<RequestSource, "model" | "params">,
): Fields {
  const body = { ...built };
  if (model.api === "openai-completions") {
    const kwargs = asFields(params.chat_template_kwargs ?? params.chatTemplateKwargs);
    if (kwargs) body.chat_template_kwargs = { ...asFields(body.chat_template_kwargs), ...kwargs };
    Object.assign(body, asFields(params.extra_body ?? params.extraBody));
  }
  const parallel = params.parallel_tool_calls ?? params.parallelToolCalls;
  if (typeof parallel === "boolean" && model.api.includes("openai"))
    body.parallel_tool_calls = parallel;
  return body;
}

function asNumber(value: unknown): number | undefined {
  return typeof value === "number" ? value : undefined;
}

function asFields(value: unknown): Fields | undefined {
  const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
  return isObject && Object.keys(value).length > 0 ? (value as Fields) : undefined;
}
