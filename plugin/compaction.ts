// `/compact`, and the compaction that OpenClaw asks for when a chat nears its budget.
import {
  formatErrorMessage,
  runAgentHarnessAfterCompactionHook,
  runAgentHarnessBeforeCompactionHook,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import { CopilotError } from "../lib/index.cjs";
import type { Compaction } from "../lib/index.cjs";
import { compactionSettings } from "./compaction-settings.js";
import { SUBSCRIPTION } from "./credentials.js";
import { hookContextOf } from "./hook-context.js";
import type { HookContext } from "./hook-context.js";
import { holdLocalService } from "./local-service.js";
import { resolveModelAccess } from "./model.js";
import type { LazyPool } from "./pool.js";
import { endpointSettings } from "./request/settings.js";
import { carryCost } from "./transcript/carried-cost.js";
import { ChatTranscript } from "./transcript/chat-transcript.js";
import type { HarnessParams, HarnessResult } from "./types.js";

export async function compact(
  pool: LazyPool,
  params: HarnessParams<"compact">,
): Promise<HarnessResult<"compact">> {
  const { provider = SUBSCRIPTION, model: modelId = "auto", sessionFile, sessionId } = params;
  const model = params.runtimeModel ?? { provider, id: modelId };
  const ctx = hookContextOf({ ...params, provider, modelId });
  try {
    const access = await resolveModelAccess({ ...params, model });
    const client = await pool.get();
    const { requestSettings, inactivityTimeoutMs } = await endpointSettings({ ...params, model });
    using _service = await holdLocalService(
      pool.acquireLocalService,
      params.config,
      access,
      params.abortSignal,
    );
    await runAgentHarnessBeforeCompactionHook({ sessionFile, ctx });
    const compaction = await client.compact({
      ...access,
      requestSettings,
      inactivityTimeoutMs,
      autoTiers: pool.autoTiers,
      ...new ChatTranscript({ ...params, model }).sessionRequest(),
      sessionId,
      infiniteSessionConfig: compactionSettings(params.config),
      instructions: params.customInstructions,
      signal: params.abortSignal,
    });
    carryCost(sessionId, compaction.usage?.credits ?? 0);
    await reportCompaction(compaction, sessionFile, ctx);
    const { compacted, reason, summary, tokensAfter } = compaction;
    if (!compacted) return { ok: true, compacted, reason };
    const tokensBefore = compaction.tokensBefore ?? params.currentTokenCount ?? 0;
    return { ok: true, compacted, result: { summary, tokensBefore, tokensAfter } };
  } catch (error) {
    const reason = formatErrorMessage(error);
    const known = error instanceof CopilotError ? { code: error.code, status: error.status } : {};
    return { ok: false, compacted: false, reason, failure: { ...known, rawError: reason } };
  }
}

/** Fires `after_compaction`, for a compaction that succeeded. */
export async function reportCompaction(
  { compacted, messagesRemoved = -1 }: Compaction,
  sessionFile: string,
  ctx: HookContext,
): Promise<void> {
  if (!compacted) return;
  await runAgentHarnessAfterCompactionHook({ sessionFile, compactedCount: messagesRemoved, ctx });
}
