// The attempt's result, from which OpenClaw delivers the reply or decides to retry.
import {
  AgentHarnessPreflightError,
  classifyAgentHarnessTerminalOutcome,
  formatErrorMessage,
  resolveAgentRunAbortLifecycleFields,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import type { TurnResult } from "../../lib/index.cjs";
import { isSubscription } from "../credentials.js";
import { hostFailure } from "../failure.js";
import type { ToolOutcomes } from "../tools/outcomes.js";
import { lastAnswer } from "../transcript/to-host.js";
import type { AttemptResult, HostMessage, Terminal } from "../types.js";
import type { Deadline } from "./deadline.js";
import { BlockedByHook } from "./hooks.js";
import type { Run } from "./scope.js";

export interface Ending {
  terminal: Terminal;
  /** Absent if nothing was sent. */
  turn?: TurnResult;
}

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
  if (failure instanceof AgentHarnessPreflightError) throw failure;
  return { kind: "failed", source: "prompt", error: failure };
}

export function buildResult(
  { attempt, transcript }: Run,
  { terminal, turn }: Ending,
  outcomes: ToolOutcomes,
  opening: HostMessage[],
): AttemptResult {
  const messages = turn?.messages ?? [];
  const answers = messages.filter((message) => message.role === "assistant");
  const isComplete = terminal.kind === "ok";
  const answer = turn && isComplete ? lastAnswer(turn) : answers.at(-1);
  const assistant = answer && transcript.toHostAssistant(answer);
  const assistantTexts = answers
    .filter(({ text, stopReason }) => text && stopReason !== "error")
    .map(({ text }) => text);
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
    lastAssistant: assistant,
    currentAttemptAssistant: assistant,
    currentAttemptCompletedAssistant: isComplete ? assistant : undefined,
    hasSuccessfulModelResponse: answers.some(({ usage }) => usage !== undefined),
    modelIterations: answers.length,
    assistantTurns: answers.length,
    attemptUsage: turn?.usage,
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
    // The library has already retried the failures that are worth retrying.
    providerRetryMaxRetries: 0,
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
