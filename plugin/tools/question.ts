// The runtime's `ask_user`, as a gateway question.
import { runAgentHarnessGatewayQuestion } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Question } from "../../lib/index.cjs";
import type { Run } from "../attempt/scope.js";

const MAX_WAIT_MS = 15 * 60_000;

export async function askUser(
  { attempt, agentId }: Run,
  asked: Question,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { question, choices, allowFreeform } = asked;
  // The call does not pass through a bridged tool, where policy would otherwise see it.
  const decision = await attempt.hostCapabilities.runBeforeToolCall({
    toolName: "ask_user",
    params: asked,
    signal,
  });
  if (decision.blocked) return undefined;

  const outcome = await runAgentHarnessGatewayQuestion({
    questions: [
      {
        id: "answer",
        header: "Question",
        question,
        options: choices.map((label) => ({ label })),
        isOther: allowFreeform,
      },
    ],
    sessionKey: attempt.sessionKey ?? attempt.sessionId,
    agentId,
    runId: attempt.runId,
    timeoutMs: Math.min(attempt.timeoutMs, MAX_WAIT_MS),
    delivery: attempt,
    signal,
  });
  return outcome.status === "answered" ? outcome.answers.answers.answer?.[0] : undefined;
}
