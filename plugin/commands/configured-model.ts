// A model as the config alone describes it. In a turn, OpenClaw has prepared this already.
import { findNormalizedProviderValue } from "openclaw/plugin-sdk/provider-auth";
import {
  isSecretRef,
  resolveConfiguredSecretInputString,
} from "openclaw/plugin-sdk/secret-input-runtime";
import type { CopilotModel, ModelAccess } from "../../lib/index.cjs";
import { isSubscription } from "../credentials.js";
import { resolveModelAccess } from "../model.js";
import type { AnyModel, ModelQuery } from "../model.js";
import type { ModelRef } from "../routing.js";
import type { HostConfig } from "../types.js";
import type { Agent } from "./agent.js";

/** The id `*` resolves to the provider's first model, or to `auto` for the subscription. */
export async function resolveConfiguredModel(
  agent: Agent,
  ref: ModelRef,
): Promise<ModelAccess & { model: CopilotModel }> {
  const access = await resolveModelAccess(await toQuery(agent, ref));
  return { ...access, model: access.model as CopilotModel };
}

async function toQuery(agent: Agent, { provider, id }: ModelRef): Promise<ModelQuery> {
  if (isSubscription(provider)) {
    return { ...agent, model: { provider, id: id === "*" ? "auto" : id } };
  }
  const { models } = agent.config;
  const path = `models.providers.${provider}`;
  const entry = await resolveSecrets(
    agent.config,
    findNormalizedProviderValue(models?.providers, provider),
    path,
  );
  const listed = entry?.models?.find((model) => id === "*" || model.id === id);
  const model = {
    id,
    ...listed,
    provider,
    headers: { ...entry?.headers, ...listed?.headers },
    request: entry?.request,
  };
  const config = { ...agent.config, models: { ...models, providers: { [provider]: entry } } };
  return { ...agent, config: config as HostConfig, model: model as AnyModel };
}

/** A gateway's config has its secret references resolved; a CLI command's does not. */
async function resolveSecrets<Value>(
  config: HostConfig,
  value: Value,
  path: string,
): Promise<Value> {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if (isSecretRef(value)) {
    const query = { config, env: process.env, value, path };
    const secret = await resolveConfiguredSecretInputString(query);
    if (secret.value !== undefined) return secret.value as Value;
    throw new Error(`${secret.unresolvedRefReason} Provide that secret, or change the reference.`);
  }
  const resolved = { ...value };
  for (const key in resolved) {
    resolved[key] = await resolveSecrets(config, resolved[key], `${path}.${key}`);
  }
  return resolved;
}
