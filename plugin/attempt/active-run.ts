// The handle by which OpenClaw steers, answers or stops a running attempt.
import { randomUUID } from "node:crypto";
import {
  cancelPendingAgentQuestionForSession,
  claimPendingAgentQuestionAnswer,
  clearActiveEmbeddedRun,
  formatErrorMessage,
  setActiveEmbeddedRun,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import { CopilotError } from "../../lib/index.cjs";
import type { Turn } from "../../lib/index.cjs";
import { injectionFields } from "../openclaw/attempt.js";
import type { RunHandle, Steering } from "../openclaw/attempt.js";
import { hasPromptImageInput } from "../openclaw/transcript.js";
import { loadImages } from "../prompt/images.js";
import { escapeMarkers } from "../prompt/markers.js";
import { resolveUserTurn } from "../transcript/user-turn.js";
import type { Run } from "./scope.js";

export interface TurnState {
  /** Set while the turn is running. */
  turn?: Turn;
  isCompacting: boolean;
}

export function registerActiveRun(run: Run, state: TurnState): void {
  const { attempt, agentId, signal } = run;
  const { sessionId, sessionKey, sessionFile, replyOperation } = attempt;
  const steering = createSteering(run, state);
  const cancel: RunHandle["cancel"] = (reason) => {
    if (signal.aborted) return;
    attempt.onDeferredLifecycleAbort?.(reason);
    attempt.onAttemptAbort?.();
    run.abort();
  };
  const handle = {
    kind: "embedded",
    runId: attempt.runId,
    startedAtMs: attempt.startedAtMs,
    toolAuthorityFingerprint: attempt.toolAuthorityFingerprint,
    sourceReplyDeliveryMode: attempt.sourceReplyDeliveryMode,
    taskSuggestionDeliveryMode: attempt.taskSuggestionDeliveryMode,
    terminalReplyExpectation: attempt.terminalReplyExpectation,
    supportsQueueMessageImages: true,
    supportsTranscriptCommitWait: true,
    ...injectionFields(steering),
    preemptByVisibleTurn:
      replyOperation?.turnKind === "heartbeat" ? () => replyOperation.supersede() : undefined,
    isStreaming: steering.isAvailable,
    isStopped: () => signal.aborted,
    isAborted: () => signal.aborted,
    isCompacting: () => state.isCompacting,
    // The library has its own inactivity timeout, so the host need not watch for a stalled turn.
    ownsLiveness: () => state.turn !== undefined && !signal.aborted,
    cancel,
    abort: cancel,
  } satisfies RunHandle;

  replyOperation?.attachBackend(handle);
  setActiveEmbeddedRun(sessionId, handle, sessionKey, sessionFile, agentId);
  run.defer(() => clearActiveEmbeddedRun(sessionId, handle, sessionKey, sessionFile));
}

function createSteering(run: Run, state: TurnState): Steering {
  const { sessionId, sessionKey = sessionId, hostCapabilities } = run.attempt;
  const guarded = (assertSourceCurrent: () => void) => (): void => {
    assertSourceCurrent();
    hostCapabilities.assertActive();
    run.signal.throwIfAborted();
  };

  // A message whose images take long to load must not be passed by the next.
  let lastHandedOver: Promise<unknown> = Promise.resolve();

  const steering: Steering = {
    isAvailable: () => state.turn?.steerable === true && !run.signal.aborted,

    async answerQuestion(text, options, assertCurrent, kind) {
      if (!options?.isInboundUserMessage || hasPromptImageInput(options)) return false;
      return claimPendingAgentQuestionAnswer({
        sessionKey,
        text,
        sourceRecorder: options.userTurnTranscriptRecorder,
        authority: { kind, assertCurrent: guarded(assertCurrent) },
      });
    },

    cancelQuestion: (resolvedBy, assertCurrent, kind) =>
      cancelPendingAgentQuestionForSession({
        sessionKey,
        resolvedBy,
        authority: { kind, assertCurrent: guarded(assertCurrent) },
      }),

    async steer(...input) {
      const [, options = {}] = input;
      const handingOver = lastHandedOver.then(() => handOver(...input));
      lastHandedOver = handingOver.catch(() => {});
      const { stored } = await handingOver.catch((error: unknown) => {
        options.onQueueAccepted?.(false);
        throw error;
      });
      options.onQueueAccepted?.(true);
      if (options.waitForTranscriptCommit) return stored?.catch(reportUnconfirmed);
      stored?.catch(() => {});
    },
  };

  /** Without `stored`, the message has answered a question. */
  async function handOver(
    ...[text, options = {}, assertCurrent, kind]: Parameters<Steering["steer"]>
  ): Promise<{ stored?: Promise<void> }> {
    if (await steering.answerQuestion(text, options, assertCurrent, kind)) return {};
    if (options.isInboundUserMessage && hasPromptImageInput(options)) {
      await steering.cancelQuestion("image-reply", assertCurrent, kind);
    }
    const recorder = options.userTurnTranscriptRecorder;
    const userTurn = await resolveUserTurn({ text, recorder, fallbackKey: randomUUID() });
    const images = await loadImages(run, { ...options, prompt: text });
    if (!state.turn) throw new Error("The turn has ended.");
    const identity = run.transcript.expectUserTurn(userTurn);
    const prompt = escapeMarkers(text, !options.isInboundUserMessage);
    return { stored: state.turn.steer({ prompt, ...identity, images }, guarded(assertCurrent)) };
  }

  return steering;
}

/** Throwing makes the host send the message again, which is right only if the model never saw it. */
function reportUnconfirmed(error: unknown) {
  if (error instanceof CopilotError && error.code === "COPILOT_NOT_STEERABLE") throw error;
  return { transcriptCommit: "unconfirmed" as const, errorMessage: formatErrorMessage(error) };
}
