// Lets a context-engine plugin change the history before a turn, and gives it the messages afterwards.
import { isDeepStrictEqual } from "node:util";
import {
  assembleHarnessContextEngine,
  bootstrapHarnessContextEngine,
  embeddedAgentLog,
  finalizeHarnessContextEngineTurn,
  formatErrorMessage,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Run } from "../attempt/scope.js";
import type { AttemptResult, HostMessage } from "../types.js";

/** Returns the engine's addition to the system prompt. A failing engine leaves the turn as it is. */
export async function assembleContext(
  run: Run,
  history: HostMessage[],
  toolNames: string[],
): Promise<string | undefined> {
  const { attempt, agentId, transcript, workspace } = run;
  if (!attempt.contextEngine) return undefined;
  const transcriptReadFence = attempt.userTurnTranscriptRecorder?.getAdmissionReceipt();
  const session = { ...sessionOf(run), sessionId: attempt.sessionId, transcriptReadFence };
  try {
    await bootstrapHarnessContextEngine({ ...session, hadSessionFile: history.length > 0 });
    const assembled = await assembleHarnessContextEngine({
      ...session,
      agentId,
      // An engine may edit in place, which the comparison below would then miss.
      messages: structuredClone(history),
      prompt: attempt.prompt,
      tokenBudget: attempt.contextTokenBudget,
      availableTools: new Set(toolNames),
      citationsMode: attempt.config?.memory?.citations,
      sandboxed: workspace.sandbox !== undefined,
    });
    if (assembled && !isDeepStrictEqual(assembled.messages, history)) {
      transcript.replaceHistory(assembled.messages);
    }
    return assembled?.systemPromptAddition;
  } catch (error) {
    warn(`The context engine could not assemble this turn: ${formatErrorMessage(error)}`);
    return undefined;
  }
}

export async function finishContextTurn(
  run: Run,
  { terminal, messagesSnapshot, sessionIdUsed }: AttemptResult,
  history: HostMessage[],
): Promise<void> {
  // The host commits a recorded turn itself, from the anchor in the result.
  if (run.attempt.userTurnTranscriptRecorder) return;
  await finalizeHarnessContextEngineTurn({
    ...sessionOf(run),
    sessionIdUsed,
    messagesSnapshot,
    prePromptMessageCount: history.length,
    tokenBudget: run.attempt.contextTokenBudget,
    promptError: terminal.kind === "failed",
    aborted: terminal.kind === "aborted" || terminal.kind === "timeout",
    yieldAborted: false,
  });
}

function sessionOf({ attempt }: Run) {
  const { contextEngine, config, modelId, sessionFile, sessionKey, sessionTarget } = attempt;
  const providerId = attempt.provider;
  return {
    contextEngine,
    config,
    providerId,
    modelId,
    sessionFile,
    sessionKey,
    sessionTarget,
    warn,
  };
}

function warn(message: string): void {
  embeddedAgentLog.warn(message);
}
