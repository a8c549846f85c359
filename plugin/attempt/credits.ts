// The host may run one turn as several attempts, and the cap on a turn is for all of them.
import { pruneMapToMaxSize } from "openclaw/plugin-sdk/collection-runtime";
import type { Attempt } from "../types.js";

type Run = Pick<Attempt, "runId">;

/** Far more than a gateway runs at once. */
const MAX_RUNS = 1024;
const byRunId = new Map<string, { promptId?: string; credits: number }>();

/** Some callers give every turn of a chat the same run id, so a new prompt starts the count again. */
export function countCreditsFor({ runId }: Run, promptId: string): void {
  if (byRunId.get(runId)?.promptId !== promptId) byRunId.set(runId, { promptId, credits: 0 });
  pruneMapToMaxSize(byRunId, MAX_RUNS);
}

export function creditsOf({ runId }: Run): number {
  return byRunId.get(runId)?.credits ?? 0;
}

export function addCredits(run: Run, credits: number): void {
  byRunId.set(run.runId, { ...byRunId.get(run.runId), credits: creditsOf(run) + credits });
  pruneMapToMaxSize(byRunId, MAX_RUNS);
}
