// Asks for the answer that a turn left out after its tools had run. The same session is used, with
// nothing to call: no tools, no question, no hooks.
import { hostFailure } from "./failure.js";
import { resolveModelAccess } from "./model.js";
import type { LazyPool } from "./pool.js";
import { IDENTITY } from "./prompt/guidance.js";
import { Conversation } from "./transcript/conversation.js";
import { lastAnswer } from "./transcript/to-host.js";
import type { HarnessParams, HarnessResult } from "./types.js";

export async function finalizeSettledTurn(
  pool: LazyPool,
  { attempt }: HarnessParams<"finalizeSettledTurn">,
): Promise<HarnessResult<"finalizeSettledTurn">> {
  const conversation = new Conversation(attempt);
  if (!conversation.keepsMessages) {
    throw new Error("A detached run keeps no record of its tool results to answer from.");
  }
  const timeout = AbortSignal.timeout(attempt.timeoutMs);
  const [access, client] = await Promise.all([resolveModelAccess(attempt), pool.get()]);
  const result = await client
    .runTurn({
      ...access,
      ...conversation.session,
      promptId: conversation.expectInternalPrompt(),
      prompt: attempt.prompt,
      systemMessage: IDENTITY,
      thinkLevel: attempt.thinkLevel,
      signal: attempt.abortSignal ? AbortSignal.any([attempt.abortSignal, timeout]) : timeout,
    })
    .catch((error: unknown) => {
      throw hostFailure(error, { provider: attempt.provider, model: attempt.modelId });
    });
  const answer = lastAnswer(result);
  return {
    assistant: conversation.toHostAssistant(answer),
    usage: result.usage,
    ...conversation.ownership(answer),
  };
}
