// One prompt with no tools, hooks or history, such as OpenClaw uses to title a chat.
import type { ModelQuery } from "./model.js";
import type { LazyPool } from "./pool.js";
import { lastAnswer, toHostAssistant } from "./transcript/to-host.js";
import { runTurnWithoutTools } from "./turn-without-tools.js";
import type { HarnessParams, HarnessResult } from "./types.js";

type Params = HarnessParams<"runIsolatedCompletionV2">;

export async function runIsolatedCompletion(
  pool: LazyPool,
  params: Params,
): Promise<HarnessResult<"runIsolatedCompletionV2">> {
  const { config, agentId, agentDir } = params;
  // The config's `stop` and response format are for the agent's answers.
  const streamParams = { ...params.streamParams, stop: [] };
  const query = { config, agentId, agentDir, streamParams, ...authorizedModel(params) };
  const result = await runTurnWithoutTools(pool, params, query, {
    // The prompt may quote an incognito chat, and nothing of it is needed again.
    incognito: true,
    systemMessage: params.systemPrompt,
  });
  return { assistant: toHostAssistant(lastAnswer(result), query.model) };
}

function authorizedModel({ authorization, provider, modelId }: Params): ModelQuery {
  if (authorization.owner === "harness") {
    return {
      model: { provider, id: modelId },
      authProfileId: authorization.plan.forwardedAuthProfileId,
      authProfileStore: authorization.authProfileStore,
    };
  }
  const { model, auth } = authorization;
  // Naming a profile keeps the library from preferring another token in the environment.
  return { model, resolvedApiKey: auth.apiKey, authProfileId: auth.profileId ?? auth.source };
}
