// Has OpenClaw build the request that its built-in runtime would send, and never sends it.
import { attachModelProviderRequestTransport } from "openclaw/plugin-sdk/agent-harness-runtime";
import { clampThinkingLevel } from "openclaw/plugin-sdk/llm";
import { resolveProviderRequestCapabilities } from "openclaw/plugin-sdk/provider-http";
import {
  createOpenAIResponsesContextManagementWrapper,
  createOpenRouterSystemCacheWrapper,
} from "openclaw/plugin-sdk/provider-stream";
import { createDeepSeekV4OpenAICompatibleThinkingWrapper } from "openclaw/plugin-sdk/provider-stream-shared";
import type { StreamFn } from "openclaw/plugin-sdk/provider-stream-shared";
import { completeWithPreparedSimpleCompletionModel } from "openclaw/plugin-sdk/simple-completion-runtime";
import type { Attempt, HostConfig, HostModel } from "../types.js";

export type Fields = Record<string, unknown>;
export type RuntimePlan = NonNullable<Attempt["runtimePlan"]>;

export interface RequestSource {
  config?: HostConfig;
  model: HostModel;
  plan: RuntimePlan;
  /** The merged `params`. */
  params: Fields;
  thinkLevel: string;
}

const BUILD_TIMEOUT_MS = 30_000;
/** The host's own test for these models is not exported. */
const DEEPSEEK = /(^|\/)deepseek-v4-(flash|pro)(:|$)/i;
const MIMO = /(^|\/)mimo-(v2-(pro|omni)|v2\.5(-pro)?|v2\.6-(flash|pro|pro-ultraspeed))(:|$)/i;

export function isNativeOpenAiRoute({ provider, api, baseUrl, compat }: HostModel): boolean {
  const route = { provider, api, baseUrl, compat, capability: "llm", transport: "stream" };
  return resolveProviderRequestCapabilities(route).usesKnownNativeOpenAIRoute;
}

export function buildRequest(
  source: RequestSource,
  context: Fields,
  options: Fields,
): Promise<Fields> {
  return new Promise((onPayload, fail) => {
    // A provider plugin's wrapper may never call the builder.
    setTimeout(() => fail(new Error("it took too long")), BUILD_TIMEOUT_MS).unref();
    const streamFn = wrap(builderOnly(source.config, fail), source);
    const all = { ...options, reasoning: reasoningOption(source), onPayload };
    Promise.resolve(streamFn(source.model, context, all)).catch(fail);
  });
}

function builderOnly(cfg: HostConfig | undefined, fail: (error: unknown) => void): StreamFn {
  return (model, context, options) => {
    completeWithPreparedSimpleCompletionModel({
      // With TLS settings of its own, a model gets the transport that the built-in runtime uses for all.
      model: attachModelProviderRequestTransport(model, { tls: {} }),
      auth: { apiKey: "unused" },
      cfg,
      context,
      options: {
        ...options,
        onPayload(payload: Fields) {
          options.onPayload(payload);
          // The Responses transport logs an exception as a failed call, so it is left waiting. A provider
          // plugin's call must end, or the plugin could not be unloaded.
          if (model.api.endsWith("responses")) return new Promise(() => {});
          throw new Error("The request was only to be built.");
        },
      },
    }).then(({ errorMessage }) => fail(new Error(errorMessage)), fail);
  };
}

function wrap(
  build: StreamFn,
  { config, model, params, plan, thinkLevel }: RequestSource,
): StreamFn {
  const { provider, id: modelId } = model;
  const thinkingLevel = thinkLevel === "ultra" ? "max" : thinkLevel;
  const handle = plan.providerRuntimeHandle as
    | { plugin?: { wrapStreamFn?(context: Fields): StreamFn | undefined } }
    | undefined;
  const ofPlugin = handle?.plugin?.wrapStreamFn?.({
    config,
    provider,
    modelId,
    model,
    extraParams: params,
    thinkingLevel,
    nativeWebSearchAllowedByToolPolicy: false,
    streamFn: build,
  });
  const cached = createOpenRouterSystemCacheWrapper(ofPlugin ?? build, params);
  if (ofPlugin && ofPlugin !== build) return cached;
  const thinking = createDeepSeekV4OpenAICompatibleThinkingWrapper({
    baseStreamFn: cached,
    thinkingLevel,
    shouldPatchModel: hasDeepSeekThinking,
  });
  return createOpenAIResponsesContextManagementWrapper(thinking, params);
}

function hasDeepSeekThinking({ api, baseUrl, compat, id }: HostModel): boolean {
  if (api !== "openai-completions") return false;
  const isGateway = /\b(openrouter\.ai|together\.(ai|xyz)|z\.ai)\b/.test(baseUrl);
  const { thinkingFormat = isGateway ? "other" : "deepseek" } = (compat ?? {}) as Fields;
  return MIMO.test(id) || (DEEPSEEK.test(id) && thinkingFormat === "deepseek");
}

function reasoningOption({ model, thinkLevel }: RequestSource): string | undefined {
  const level = clampThinkingLevel(
    model,
    { adaptive: "high", ultra: "max" }[thinkLevel] ?? thinkLevel,
  );
  if (level !== "off") return level;
  // `null` says that the model cannot stop thinking, and a level what it does instead.
  const instead = model.thinkingLevelMap?.off;
  if (instead === null) return undefined;
  return instead && instead !== "none" ? instead : "off";
}
