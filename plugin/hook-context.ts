import { buildAgentHookContextChannelFields } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { runAgentHarnessLlmInputHook } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Attempt } from "./types.js";

export type HookContext = Parameters<typeof runAgentHarnessLlmInputHook>[0]["ctx"];

type Run = Partial<Omit<Attempt, "model" | "trigger">> & Pick<HookContext, "trigger">;

/** The run's agent, chat and model, as passed to other plugins' hooks. */
export function hookContextOf(run: Run): HookContext {
  return {
    runId: run.runId,
    jobId: run.jobId,
    agentId: run.agentId,
    sessionKey: run.sessionKey,
    sessionId: run.sessionId,
    workspaceDir: run.workspaceDir,
    modelProviderId: run.provider,
    modelId: run.modelId,
    trigger: run.trigger,
    inputProvenance: run.inputProvenance,
    contextTokenBudget: run.contextTokenBudget,
    contextWindowSource: run.contextWindowInfo?.source,
    senderId: run.senderId ?? undefined,
    chatId: run.chatId,
    channelContext: run.channelContext,
    config: run.config,
    ...buildAgentHookContextChannelFields(run),
  };
}
