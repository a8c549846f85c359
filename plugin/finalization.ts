// Asks the same session for a final answer, after a turn ran its tools and ended without one.
import { emitAgentEvent } from "openclaw/plugin-sdk/agent-harness-runtime";
import { CreditMeter, creditsOf } from "./attempt/credits.js";
import { visibleText } from "./attempt/visible-text.js";
import { compactionSettings } from "./compaction-settings.js";
import type { LazyPool } from "./pool.js";
import { IDENTITY } from "./prompt/guidance.js";
import { ChatTranscript } from "./transcript/chat-transcript.js";
import { billedCost, lastAnswer } from "./transcript/to-host.js";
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
  const credits = new CreditMeter(attempt);
  const result = await runTurnWithoutTools(pool, attempt, attempt, {
    ...transcript.sessionRequest(),
    ...transcript.expectInternalPrompt(),
    infiniteSessionConfig: compactionSettings(attempt.config),
    systemMessage: IDENTITY,
    earlierCredits: creditsOf(attempt),
    onEvent: (event) => credits.note(event),
  }).finally(() => credits.end());
  const answer = lastAnswer(result);
  // A gateway client's final message is made of these events.
  const { runId, sessionKey, sessionId, agentId, lifecycleGeneration } = attempt;
  const text = visibleText(answer.text, true);
  const event = { stream: "assistant", data: { text, delta: text, itemId: answer.id } };
  if (text && !attempt.silentExpected) {
    emitAgentEvent({ runId, sessionKey, sessionId, agentId, lifecycleGeneration, ...event });
  }
  return {
    assistant: transcript.toHostAssistant(answer),
    usage: { ...result.usage, cost: billedCost(result.usage) },
    ...transcript.ownership(answer),
  };
}
