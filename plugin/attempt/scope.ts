// What the parts of one attempt share.
import {
  emitAgentEvent,
  isActiveHarnessContextEngine,
  isSubagentSessionKey,
  resolveAgentDir,
  resolveSessionAgentIds,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import { SUBSCRIPTION } from "../credentials.js";
import { hookContextOf } from "../hook-context.js";
import type { HookContext } from "../hook-context.js";
import { ChatTranscript } from "../transcript/chat-transcript.js";
import type { Attempt, CopilotAttemptParams, HostModel } from "../types.js";
import { bestEffort } from "./best-effort.js";
import { resolveWorkspace } from "./workspace.js";
import type { Workspace } from "./workspace.js";

export interface Run extends AsyncDisposable {
  readonly attempt: Attempt;
  readonly agentId: string;
  readonly agentDir: string;
  /** The session whose sandbox and tool policy apply. */
  readonly policySessionKey: string;
  /** A direct call to the model: no tools, guidance or history. */
  readonly isRaw: boolean;
  readonly needsMessageTarget: boolean;
  readonly workspace: Workspace;
  readonly transcript: ChatTranscript;
  readonly hookContext: HookContext;
  readonly signal: AbortSignal;
  /** Stops the model call and the running tools. */
  abort(reason?: unknown): void;
  /** Sends an event to gateway clients and the channel. Does nothing once the attempt has ended. */
  emit(stream: string, data: Record<string, unknown>): void;
  /** Runs `cleanup` when the attempt ends, latest first. */
  defer(cleanup: () => unknown): void;
}

export async function openRun(params: CopilotAttemptParams): Promise<Run> {
  const { config = {}, runId, sessionId, sessionKey, abortSignal } = params;
  const agentId = resolveSessionAgentIds({
    config,
    sessionKey,
    agentId: params.agentId,
  }).sessionAgentId;
  const agentDir = params.agentDir ?? resolveAgentDir(config, agentId);
  // The host's default engine changes nothing, and would cost a copy of the history.
  const contextEngine = isActiveHarnessContextEngine(params.contextEngine)
    ? params.contextEngine
    : undefined;
  const attempt: Attempt = { ...params, agentId, agentDir, contextEngine, model: modelOf(params) };
  const policySessionKey = attempt.sandboxSessionKey ?? sessionKey ?? sessionId;
  const controller = new AbortController();
  const cleanups = new AsyncDisposableStack();

  return {
    attempt,
    agentId,
    agentDir,
    policySessionKey,
    isRaw: attempt.modelRun === true || attempt.promptMode === "none",
    needsMessageTarget: attempt.requireExplicitMessageTarget ?? isSubagentSessionKey(sessionKey),
    workspace: await resolveWorkspace(attempt, policySessionKey),
    transcript: new ChatTranscript(attempt),
    hookContext: hookContextOf(attempt),
    signal: abortSignal ? AbortSignal.any([abortSignal, controller.signal]) : controller.signal,
    abort: (reason) => controller.abort(reason),
    emit(stream, data) {
      if (cleanups.disposed) return;
      const { lifecycleGeneration } = attempt;
      emitAgentEvent({ runId, sessionKey, sessionId, agentId, lifecycleGeneration, stream, data });
      void bestEffort(() => attempt.onAgentEvent?.({ stream, data }));
    },
    defer(cleanup) {
      // A disposed stack throws, and a host tool may register its clean-up after the attempt.
      if (!cleanups.disposed) cleanups.defer(async () => void (await bestEffort(cleanup)));
    },
    [Symbol.asyncDispose]: () => cleanups.disposeAsync(),
  };
}

/** The cast is safe because the host's functions tolerate a model with missing fields. */
function modelOf({ model }: CopilotAttemptParams): HostModel {
  if (typeof model !== "string") return model as HostModel;
  return { provider: SUBSCRIPTION, id: model.replace(`${SUBSCRIPTION}/`, "") } as HostModel;
}
