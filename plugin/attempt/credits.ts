// The host may run one turn as several attempts, and the cap on a turn is for all of them.
import type { Attempt } from "../types.js";

/** Far more than a gateway runs at once. */
const MAX_RUNS = 1024;
const byRunId = new Map<string, number>();

export function creditsOf({ runId }: Pick<Attempt, "runId">): number {
  return byRunId.get(runId) ?? 0;
}

export function addCredits(attempt: Attempt, credits: number): void {
  byRunId.set(attempt.runId, creditsOf(attempt) + credits);
  if (byRunId.size > MAX_RUNS) byRunId.delete(byRunId.keys().next().value!);
}
