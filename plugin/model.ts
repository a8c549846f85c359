// Converts OpenClaw's description of a model to the library's.
import { getModelProviderRequestTransport } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { CopilotModel, ModelAccess } from "../lib/index.cjs";
import { isSubscription, resolveCredentials } from "./credentials.js";
import type { CredentialQuery } from "./credentials.js";
import type { HostModel } from "./types.js";

/** A caller outside OpenClaw's own loop may give the library's fields, and few of the host's. */
export type AnyModel = Partial<HostModel> & Omit<CopilotModel, "headers">;

export interface ModelQuery extends CredentialQuery {
  model: AnyModel;
  contextTokenBudget?: number;
  /** A limit that the user's config sets, as against one that the host assumes. */
  authoredContextTokenCap?: number;
}

export async function resolveModelAccess(query: ModelQuery): Promise<ModelAccess> {
  const credentials = await resolveCredentials({ ...query, provider: query.model.provider });
  return { ...credentials, model: toCopilotModel(query) };
}

function toCopilotModel(query: ModelQuery): CopilotModel {
  const { model, config, contextTokenBudget, authoredContextTokenCap } = query;
  const { provider, id } = model;
  // GitHub tells the runtime the endpoint, limits and abilities of its own models.
  if (isSubscription(provider)) return { provider, id, contextTokens: authoredContextTokenCap };

  const configured = config?.models?.providers?.[provider];
  const apiVersion = model.params?.azureApiVersion ?? configured?.params?.azureApiVersion;
  return {
    provider,
    id,
    api: model.api ?? configured?.api,
    baseUrl: model.baseUrl ?? configured?.baseUrl,
    // The host marks a header that must not be sent with `null`.
    headers: Object.fromEntries(
      Object.entries(model.headers ?? {}).filter(([, value]) => typeof value === "string"),
    ),
    authHeader: model.authHeader ?? configured?.authHeader,
    azureApiVersion: typeof apiVersion === "string" ? apiVersion : azureApiVersion(model),
    contextWindow: model.contextWindow,
    contextTokens: contextTokenBudget ?? model.contextTokens,
    maxTokens: model.maxTokens,
    reasoning: model.reasoning,
    vision: model.input?.includes("image") ?? model.vision,
    request: model.request ?? getModelProviderRequestTransport(model),
  };
}

/** As OpenClaw names one for every Azure endpoint but Foundry's. A version in the URL comes first. */
function azureApiVersion({
  api,
  azureApiVersion: given,
  baseUrl = "",
}: AnyModel): string | undefined {
  const needsNone = /[?&]api-version=|\.(services\.ai\.azure|api\.cognitive\.microsoft)\.com\b/i;
  if (given || api !== "azure-openai-responses" || needsNone.test(baseUrl)) return given;
  return process.env.AZURE_OPENAI_API_VERSION?.trim() || "preview";
}
