// One prompt and one answer within a time limit, with no tools, questions or hooks.
import type { ModelAccess, TurnRequest, TurnResult } from "../lib/index.cjs";
import { hostFailure } from "./failure.js";
import { holdLocalService } from "./local-service.js";
import { resolveModelAccess } from "./model.js";
import type { LazyPool } from "./pool.js";
import { endpointSettings } from "./request/settings.js";
import type { SettingsQuery } from "./request/settings.js";

/** The fields that the host's parameters have in common for such a turn. */
interface Params extends Pick<TurnRequest, "prompt" | "thinkLevel"> {
  provider: string;
  modelId: string;
  timeoutMs: number;
  abortSignal?: AbortSignal;
  /** Throws if the caller no longer wants the answer. */
  assertCurrent?(): void;
}

export async function runTurnWithoutTools(
  pool: LazyPool,
  params: Params,
  model: SettingsQuery,
  request: Omit<TurnRequest, keyof ModelAccess | "prompt" | "tools"> &
    Pick<TurnRequest, "incognito">,
): Promise<TurnResult> {
  const { abortSignal, modelId, prompt, provider, thinkLevel } = params;
  const timeout = AbortSignal.timeout(params.timeoutMs);
  const signal = abortSignal ? AbortSignal.any([abortSignal, timeout]) : timeout;
  const [access, client] = await Promise.all([resolveModelAccess(model), pool.get()]);
  const settings = await endpointSettings<never>({ ...model, thinkLevel });
  using _service = await holdLocalService(pool.acquireLocalService, model.config, access, signal);
  params.assertCurrent?.();
  return await client
    .runTurn({
      ...access,
      ...settings,
      ...request,
      autoTiers: pool.autoTiers,
      prompt,
      thinkLevel,
      signal,
    })
    .catch((error: unknown) => {
      throw hostFailure(timeout.aborted ? timeout.reason : error, { provider, model: modelId });
    });
}
