// One prompt with no tools, hooks or history, such as OpenClaw uses to title a chat.
import { hostFailure } from "./failure.js";
import { resolveModelAccess } from "./model.js";
import type { ModelQuery } from "./model.js";
import type { LazyPool } from "./pool.js";
import { lastAnswer, toHostAssistant } from "./transcript/to-host.js";
import type { HarnessParams, HarnessResult } from "./types.js";

type Params = HarnessParams<"runIsolatedCompletionV2">;

export async function runIsolatedCompletion(
  pool: LazyPool,
  params: Params,
): Promise<HarnessResult<"runIsolatedCompletionV2">> {
  const { config, agentId, agentDir, abortSignal, provider, modelId } = params;
  const query = { config, agentId, agentDir, ...authorizedRoute(params) };
  const timeout = AbortSignal.timeout(params.timeoutMs);
  const [access, client] = await Promise.all([resolveModelAccess(query), pool.get()]);
  params.assertCurrent?.();
  const result = await client
    .runTurn({
      ...access,
      // The prompt may quote an incognito chat, and nothing of it is needed again.
      incognito: true,
      systemMessage: params.systemPrompt,
      prompt: params.prompt,
      thinkLevel: params.thinkLevel,
      signal: abortSignal ? AbortSignal.any([abortSignal, timeout]) : timeout,
    })
    .catch((error: unknown) => {
      throw hostFailure(timeout.aborted ? timeout.reason : error, { provider, model: modelId });
    });
  return { assistant: toHostAssistant(lastAnswer(result), query.model) };
}

function authorizedRoute({ authorization, provider, modelId }: Params): ModelQuery {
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
