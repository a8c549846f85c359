// One prompt and one answer within a time limit, with no tools, questions or hooks.
import type { ModelAccess, TurnRequest, TurnResult } from "../lib/index.cjs";
import { hostFailure } from "./failure.js";
import { resolveModelAccess } from "./model.js";
import type { ModelQuery } from "./model.js";
import type { LazyPool } from "./pool.js";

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
  model: ModelQuery,
  request: Omit<TurnRequest, keyof ModelAccess | "prompt" | "tools"> &
    Pick<TurnRequest, "incognito">,
): Promise<TurnResult> {
  const { abortSignal, modelId, prompt, provider, thinkLevel } = params;
  const timeout = AbortSignal.timeout(params.timeoutMs);
  const signal = abortSignal ? AbortSignal.any([abortSignal, timeout]) : timeout;
  const [access, client] = await Promise.all([resolveModelAccess(model), pool.get()]);
  params.assertCurrent?.();
  return client
    .runTurn({ ...access, ...request, prompt, thinkLevel, signal })
    .catch((error: unknown) => {
      throw hostFailure(timeout.aborted ? timeout.reason : error, { provider, model: modelId });
    });
}
