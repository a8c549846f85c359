// The hooks by which other plugins watch, or block, a whole turn.
import {
  awaitAgentEndSideEffects,
  buildEmbeddedForegroundPromptContext,
  formatErrorMessage,
  getAgentHarnessHookRunner,
  runAgentHarnessLlmInputHook,
  runAgentHarnessLlmOutputHook,
  SKILL_WORKSHOP_TOOL_NAME,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import { startAgentEndSideEffects } from "../openclaw/attempt.js";
import type { Prompt } from "../prompt/build.js";
import type { AttemptResult, HostMessage } from "../types.js";
import type { Run } from "./scope.js";

const HOOKS_GIVEN_HISTORY = [
  "agent_end",
  "before_agent_finalize",
  "before_agent_run",
  "before_prompt_build",
  "llm_input",
] as const;

export class BlockedByHook extends Error {
  readonly pluginId: string;

  constructor(message: string, pluginId: string, options?: ErrorOptions) {
    super(message, options);
    this.pluginId = pluginId;
  }
}

/** The runtime has the conversation already, so it is read only for a plugin that wants it. */
export async function historyForPlugins(run: Run): Promise<HostMessage[]> {
  const hooks = getAgentHarnessHookRunner();
  const isWanted =
    run.attempt.contextEngine || HOOKS_GIVEN_HISTORY.some((name) => hooks?.hasHooks(name));
  return isWanted && !run.isRaw ? run.transcript.earlierMessages() : [];
}

/** Throws `BlockedByHook` if a plugin refuses the turn. */
export async function announceTurn(
  run: Run,
  { systemMessage: systemPrompt, prompt, offered }: Prompt,
  history: HostMessage[],
  imagesCount: number,
): Promise<void> {
  const { attempt, hookContext: ctx } = run;
  const hooks = getAgentHarnessHookRunner();
  if (hooks?.hasHooks("before_agent_run")) {
    const { channelId, accountId, senderId } = ctx;
    const sender = { channelId, accountId, senderId, senderIsOwner: attempt.senderIsOwner };
    const event = { prompt, systemPrompt, messages: structuredClone(history), ...sender };
    const gate = await hooks.runBeforeAgentRun(event, ctx).catch((cause: unknown) => {
      throw new BlockedByHook(
        "A plugin could not check this message, so it was not sent.",
        "before_agent_run",
        {
          cause,
        },
      );
    });
    if (gate?.decision.outcome === "block") {
      throw new BlockedByHook(
        gate.decision.message ?? `${gate.pluginId} blocked this message.`,
        gate.pluginId ?? "unknown",
      );
    }
  }
  const input = { systemPrompt, prompt, historyMessages: history, imagesCount };
  runAgentHarnessLlmInputHook({
    event: { ...identityOf(run), ...input, tools: offered.tools },
    ctx,
  });
}

export async function announceResult(
  run: Run,
  result: AttemptResult,
  turn: { startedAt: number; toolNames: string[] },
): Promise<void> {
  const { attempt, agentDir, transcript, hookContext: ctx } = run;
  const { terminal, assistantTexts, lastAssistant, attemptUsage: usage } = result;
  const failure = terminal.kind === "failed" ? terminal.error : undefined;
  if (!(failure instanceof BlockedByHook)) {
    const model = { resolvedRef: `${attempt.provider}/${attempt.modelId}`, harnessId: "copilot" };
    const event = { ...identityOf(run), ...model, assistantTexts, lastAssistant, usage };
    runAgentHarnessLlmOutputHook({ event, ctx });
  }
  if (result.beforeAgentFinalizeRevisionReason || attempt.sessionPersistence === "detached") return;

  const ending = {
    event: {
      messages: result.messagesSnapshot,
      success: terminal.kind === "ok",
      error: failure ? formatErrorMessage(failure) : undefined,
      durationMs: Date.now() - turn.startedAt,
    },
    skillExperienceReviewSource: transcript.lastAnchor,
    ctx: {
      ...ctx,
      authProfileId: attempt.authProfileId,
      modelIterations: result.modelIterations,
      compacted: Boolean(result.compactionCount),
      skillWorkshopAvailable: turn.toolNames.includes(SKILL_WORKSHOP_TOOL_NAME),
      foregroundPromptContext: buildEmbeddedForegroundPromptContext(
        { ...attempt, agentId: run.agentId },
        agentDir,
      ),
    },
  };
  // A one-shot process would exit before the hooks had finished.
  if (attempt.oneShotCliRun) await awaitAgentEndSideEffects(ending);
  else await startAgentEndSideEffects(ending);
}

function identityOf({ attempt: { runId, sessionId, provider, modelId } }: Run) {
  return { runId, sessionId, provider, model: modelId };
}
