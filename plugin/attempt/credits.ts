// What a turn is billed. The host may run one turn as several attempts, and the cap is for all of them.
import { pruneMapToMaxSize } from "openclaw/plugin-sdk/collection-runtime";
import type { TurnEvent } from "../../lib/index.cjs";
import { carryCost } from "../transcript/carried-cost.js";
import { isStoredAnswer } from "../transcript/to-host.js";
import type { Attempt } from "../types.js";

type Run = Pick<Attempt, "runId" | "sessionId" | "trigger">;

/** Far more than a gateway runs at once. */
const MAX_RUNS = 1024;
const byRunId = new Map<string, { promptId?: string; credits: number }>();

/** Some callers give every turn of a chat the same run id, so a new prompt starts the count again. */
export function countCreditsFor({ runId, trigger }: Run, promptId: string): void {
  // A scheduled job has a run id of its own, and may be prompted again within it.
  if (trigger === "cron") return;
  if (byRunId.get(runId)?.promptId !== promptId) byRunId.set(runId, { promptId, credits: 0 });
  pruneMapToMaxSize(byRunId, MAX_RUNS);
}

export function creditsOf({ runId }: Run): number {
  return byRunId.get(runId)?.credits ?? 0;
}

function addCredits(run: Run, credits: number): void {
  byRunId.set(run.runId, { ...byRunId.get(run.runId), credits: creditsOf(run) + credits });
  pruneMapToMaxSize(byRunId, MAX_RUNS);
}

/** Counts an attempt's calls toward its turn, and has the chat carry what no stored answer does. */
export class CreditMeter {
  readonly #run: Run;
  #unstored = 0;

  constructor(run: Run) {
    this.#run = run;
  }

  note(event: TurnEvent): void {
    if (event.type === "usage" && event.usage.credits) {
      addCredits(this.#run, event.usage.credits);
      this.#unstored += event.usage.credits;
    } else if (event.type === "compactionEnded") {
      // Carried at once, so that this turn's answer has it.
      const credits = event.compaction.usage?.credits ?? 0;
      carryCost(this.#run.sessionId, credits);
      this.#unstored -= credits;
    } else if (event.type === "message" && event.message.role === "assistant") {
      if (isStoredAnswer(event.message)) this.#unstored -= event.message.usage?.credits ?? 0;
    }
  }

  end(): void {
    carryCost(this.#run.sessionId, this.#unstored);
  }
}
