// The settings that OpenClaw's built-in runtime would send to a user's endpoint, as the library takes them.
import {
  buildAgentRuntimePlan,
  embeddedAgentLog,
  formatErrorMessage,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import type { RequestSettings, SessionRequest } from "../../lib/index.cjs";
import { isSubscription } from "../credentials.js";
import type { ModelQuery } from "../model.js";
import { OPTIONAL } from "../openclaw/optional.js";
import type { Fields, RequestSource, RuntimePlan } from "../openclaw/request-builder.js";
import type { HostModel } from "../types.js";
import { builderOptions, mergeParams, withExtraFields } from "./params.js";
import { readRules, readSchemas, sampleConversation } from "./sample.js";
import type { ToolSchema } from "./sample.js";

export interface SettingsQuery extends ModelQuery {
  runtimePlan?: RuntimePlan;
  streamParams?: object;
  thinkLevel?: string;
  reasoningEffort?: string;
  sessionId?: string;
  promptCacheKey?: string;
}

export interface EndpointSettings<Tool> extends Pick<
  SessionRequest,
  "requestSettings" | "inactivityTimeoutMs"
> {
  /** With their schemas fitted to the endpoint. */
  tools: Tool[];
}

interface Built {
  settings: RequestSettings;
  schemas?: Map<string, object | undefined>;
}

const CONVERSATION_FIELDS = ["messages", "input", "stream"];
const SAMPLE_FIELDS = ["instructions", "system", "tools"];
/** These need a header, or a reply sent back in a form, that the runtime does not know. */
const UNUSABLE_FIELDS = ["context_management", "fallbacks"];
/** Stands for the chat's id, so that chats share what was built. */
const ANY_CHAT = "any-chat";
const MAX_CACHE_KEY_LENGTH = 64;
const MAX_REMEMBERED = 64;

/** Building takes several milliseconds of the gateway's thread, and gives the same from turn to turn. */
const remembered = new Map<string, Promise<Built>>();

export async function endpointSettings<Tool extends ToolSchema>(
  query: SettingsQuery,
  tools: Tool[] = [],
): Promise<EndpointSettings<Tool>> {
  const model = query.model as HostModel & { requestTimeoutMs?: number };
  const inactivityTimeoutMs = model.requestTimeoutMs;
  // A caller outside OpenClaw's own loop may give only the library's fields.
  if (isSubscription(model.provider) || !model.input) return { inactivityTimeoutMs, tools };

  const { settings, schemas } = await buildOnce(sourceOf(query, model), tools);
  const body = { ...settings.body };
  if (body.prompt_cache_key === ANY_CHAT) {
    body.prompt_cache_key = (query.promptCacheKey ?? query.sessionId)?.slice(
      0,
      MAX_CACHE_KEY_LENGTH,
    );
  }
  return {
    inactivityTimeoutMs,
    requestSettings: { ...settings, body },
    tools: tools.map((tool) => ({
      ...tool,
      parameters: schemas?.get(tool.name) ?? tool.parameters,
    })),
  };
}

function sourceOf(query: SettingsQuery, model: HostModel): RequestSource {
  const { agentDir, agentId, config, reasoningEffort } = query;
  const plan =
    query.runtimePlan ??
    buildAgentRuntimePlan({
      config,
      agentId,
      agentDir,
      model,
      provider: model.provider,
      modelId: model.id,
    });
  const ofRequest = { ...query.streamParams };
  const configured = plan.transport.resolveExtraParams({
    extraParamsOverride: ofRequest,
    agentId,
    model,
  });
  const thinkLevel =
    reasoningEffort === "none" ? "off" : (reasoningEffort ?? query.thinkLevel ?? "off");
  return { config, model, plan, thinkLevel, params: mergeParams(configured, ofRequest) };
}

function buildOnce(source: RequestSource, tools: ToolSchema[]): Promise<Built> {
  const schemas = tools.map(({ name, parameters }) => ({ name, description: "", parameters }));
  const provider = { ...source.config?.models?.providers?.[source.model.provider], models: [] };
  const key = JSON.stringify([provider, source.model, source.params, source.thinkLevel, schemas]);
  const built = remembered.get(key) ?? build(source, schemas);
  if (remembered.size >= MAX_REMEMBERED && !remembered.has(key)) remembered.clear();
  remembered.set(key, built);
  return built.catch((error: unknown) => {
    remembered.delete(key);
    warnOfFailure(source.model, error);
    return essentials(source);
  });
}

async function build(source: RequestSource, tools: ToolSchema[]): Promise<Built> {
  const { model } = source;
  const options = { ...builderOptions(source), sessionId: ANY_CHAT };
  const host = await OPTIONAL.requestBuilder.load();
  if (!host) return essentials(source);
  const request = await host.buildRequest(source, sampleConversation(model, tools), options);
  const fields = withExtraFields(without(request, [...SAMPLE_FIELDS, ...UNUSABLE_FIELDS]), source);
  if (model.api === "openai-completions" && !host.isNativeOpenAiRoute(model)) delete fields.store;
  const rules = readRules(request, model.api, tools.length > 0);
  return {
    settings: { ...rules, complete: true, body: without(fields, CONVERSATION_FIELDS) },
    schemas: readSchemas(request),
  };
}

function warnOfFailure({ api, id, provider }: HostModel, error: unknown): void {
  const fix = api === "ollama" ? " Enable OpenClaw's ollama plugin." : "";
  embeddedAgentLog.warn(
    `OpenClaw could not build a request for ${provider}/${id} (${formatErrorMessage(error)}), so most of its params and compat flags are not applied.${fix}`,
  );
}

/** What a turn must not go without: `extra_body`, which may forbid retention, and Ollama's context size. */
function essentials(source: RequestSource): Built {
  const { api, contextTokens, params } = source.model;
  const own = api === "ollama" ? { options: { num_ctx: params?.num_ctx ?? contextTokens } } : {};
  return { settings: { body: without(withExtraFields(own, source), CONVERSATION_FIELDS) } };
}

function without(fields: Fields, names: string[]): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !names.includes(name)));
}
