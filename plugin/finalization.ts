// Asks for the answer that a turn left out after its tools had run. The same session is used, with
// nothing to call: no tools, no question, no hooks.
import { hostFailure } from "./failure.js";
import { resolveModelAccess } from "./model.js";
import type { LazyPool } from "./pool.js";
import { IDENTITY } from "./prompt/guidance.js";
import { ChatTranscript } from "./transcript/chat-transcript.js";
import { lastAnswer } from "./transcript/to-host.js";
import type { HarnessParams, HarnessResult } from "./types.js";

export async function finalizeSettledTurn(
  pool: LazyPool,
  { attempt }: HarnessParams<"finalizeSettledTurn">,
): Promise<HarnessResult<"finalizeSettledTurn">> {
  const transcript = new ChatTranscript(attempt);
  if (!transcript.keepsMessages) {
    throw new Error("A detached run keeps no record of its tool results to answer from.");
  }
  const timeout = AbortSignal.timeout(attempt.timeoutMs);
  const [access, client] = await Promise.all([resolveModelAccess(attempt), pool.get()]);
  const result = await client
    .runTurn({
      ...access,
      ...transcript.sessionRequest(),
      promptId: transcript.expectInternalPrompt(),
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
    assistant: transcript.toHostAssistant(answer),
    usage: result.usage,
    ...transcript.ownership(answer),
  };
}
