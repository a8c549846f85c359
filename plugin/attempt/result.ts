// The attempt's result, from which OpenClaw delivers the reply or decides to retry.
import {
  AgentHarnessPreflightError,
  classifyAgentHarnessTerminalOutcome,
  formatErrorMessage,
  resolveAgentRunAbortLifecycleFields,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import type { CopilotError, Message, TurnResult } from "../../lib/index.cjs";
import { isSubscription } from "../credentials.js";
import { ConfigFault, hostFailure } from "../failure.js";
import type { ToolOutcomes } from "../tools/outcomes.js";
import { billedCost, lastAnswer } from "../transcript/to-host.js";
import type { AttemptResult, HostMessage, Terminal } from "../types.js";
import type { Deadline } from "./deadline.js";
import { BlockedByHook } from "./hooks.js";
import type { Run } from "./scope.js";
import { isAnswerText } from "./visible-text.js";

export interface Ending {
  terminal: Terminal;
  /** Absent if nothing was sent. */
  turn?: TurnResult;
  /** The failure may pass, and the library has left its retries to the host. */
  isRetryable?: boolean;
}

/** The built-in runtime's default. For a longer wait, the host turns to a fallback model if it has one. */
const MAX_RETRY_DELAY_MS = 60_000;

/** Throws an error of set-up, which the host shows as it is and does not retry. */
export function terminalOf({ attempt, signal }: Run, deadline: Deadline, error: unknown): Terminal {
  if (deadline.expired) {
    return { kind: "timeout", phase: "prompt", source: "run_budget", aborted: true };
  }
  if (signal.aborted) return { kind: "aborted", source: "external" };
  if (error instanceof BlockedByHook) {
    return { kind: "failed", source: "hook:before_agent_run", error };
  }
  const { provider, modelId: model, authProfileId: profileId } = attempt;
  const failure = hostFailure(error, { provider, model, profileId });
  const isSetUp = failure instanceof AgentHarnessPreflightError || failure instanceof ConfigFault;
  // A turn that reached the cap has done work, which the result must report.
  if (isSetUp && (error as CopilotError).code !== "COPILOT_SPENDING_CAP") throw failure;
  return { kind: "failed", source: "prompt", error: failure };
}

export function buildResult(
  { attempt, transcript }: Run,
  { terminal, turn, isRetryable }: Ending,
  outcomes: ToolOutcomes,
  opening: HostMessage[],
): AttemptResult {
  const messages = turn?.messages ?? [];
  const answers = messages.filter((message) => message.role === "assistant");
  const isComplete = terminal.kind === "ok";
  const answer = turn && isComplete ? lastAnswer(turn) : answers.at(-1);
  const assistant = answer && transcript.toHostAssistant(answer);
  const assistantTexts = textsOf(messages);
  const tools = outcomes.toResult();
  const { hadSideEffects } = outcomes;
  const earlier = attempt.initialReplayState;
  const everHadSideEffects = hadSideEffects || earlier?.hadPotentialSideEffects === true;

  return {
    ...tools,
    ...(answer && transcript.ownership(answer)),
    terminal,
    sessionIdUsed: attempt.sessionId,
    sessionFileUsed: attempt.sessionFile,
    messagesSnapshot: [...opening, ...messages.map((message) => transcript.toHost(message))],
    assistantTexts,
    ...steeredAnswers(messages, transcript),
    lastAssistant: assistant,
    currentAttemptAssistant: assistant,
    currentAttemptCompletedAssistant: isComplete ? assistant : undefined,
    hasSuccessfulModelResponse: answers.some(({ usage }) => usage !== undefined),
    modelIterations: answers.length,
    assistantTurns: answers.length,
    attemptUsage: turn && { ...turn.usage, cost: billedCost(turn.usage) },
    // Only GitHub knows the limit of its models, and which of them `auto` has picked.
    ...(turn &&
      isSubscription(attempt.model.provider) && {
        contextTokens: turn.promptLimit,
        contextTokensSource: "runtime",
      }),
    agentHarnessResultClassification: classifyAgentHarnessTerminalOutcome({
      assistantTexts,
      reasoningText: answer?.reasoning,
      // A turn that a tool ended is not expected to have text.
      turnCompleted: isComplete && assistant?.stopReason !== "toolUse",
    }),
    cloudCodeAssistFormatError: false,
    providerRetryMaxRetries: isRetryable ? undefined : 0,
    providerRetryMaxDelayMs: MAX_RETRY_DELAY_MS,
    currentAttemptReplayMetadata: {
      hadPotentialSideEffects: hadSideEffects,
      replaySafe: !hadSideEffects,
    },
    replayMetadata: {
      hadPotentialSideEffects: everHadSideEffects,
      replaySafe: !everHadSideEffects && !earlier?.replayInvalid,
    },
  };
}

function textsOf(messages: Message[]): string[] {
  return messages.flatMap((message) => (isAnswerText(message) ? message.text : []));
}

/** The answers that a steering message followed. Without these the host delivers only the last. */
function steeredAnswers(
  messages: Message[],
  transcript: Run["transcript"],
): { answerSegments: object[] } {
  const answerSegments = messages.flatMap((answer, at) => {
    const isFollowed = messages[at + 1]?.role === "user";
    if (!isFollowed || answer.role !== "assistant") return [];
    const textEnd = textsOf(messages.slice(0, at + 1)).length;
    const lastAssistant = transcript.toHostAssistant(answer);
    return { textEnd, messageEnd: textEnd, finalMessageStart: textEnd, lastAssistant };
  });
  return { answerSegments };
}

/** The last lifecycle event. A caller that may still fall back sends the final one itself. */
export function emitEnd({ attempt, emit, signal }: Run, result: AttemptResult): void {
  const { terminal } = result;
  const error = terminal.kind === "failed" ? formatErrorMessage(terminal.error) : undefined;
  emit("lifecycle", {
    phase: attempt.deferTerminalLifecycle ? "finishing" : error ? "error" : "end",
    endedAt: Date.now(),
    error,
    stopReason: result.lastAssistant?.stopReason,
    yielded: result.yieldDetected,
    ...resolveAgentRunAbortLifecycleFields(signal),
  });
}
