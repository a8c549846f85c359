// Asks the same session for a final answer, after a turn ran its tools and ended without one.
import { compactionSettings } from "./compaction-settings.js";
import type { LazyPool } from "./pool.js";
import { IDENTITY } from "./prompt/guidance.js";
import { ChatTranscript } from "./transcript/chat-transcript.js";
import { lastAnswer } from "./transcript/to-host.js";
import { runTurnWithoutTools } from "./turn-without-tools.js";
import type { HarnessParams, HarnessResult } from "./types.js";

export async function finalizeSettledTurn(
  pool: LazyPool,
  { attempt }: HarnessParams<"finalizeSettledTurn">,
): Promise<HarnessResult<"finalizeSettledTurn">> {
  const transcript = new ChatTranscript(attempt);
  if (!transcript.keepsMessages) {
    throw new Error("A detached run keeps no record of its tool results to answer from.");
  }
  const result = await runTurnWithoutTools(pool, attempt, attempt, {
    ...transcript.sessionRequest(),
    ...transcript.expectInternalPrompt(),
    infiniteSessionConfig: compactionSettings(attempt.config),
    systemMessage: IDENTITY,
  });
  const answer = lastAnswer(result);
  return {
    assistant: transcript.toHostAssistant(answer),
    usage: result.usage,
    ...transcript.ownership(answer),
  };
}
