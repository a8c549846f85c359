// The run's time budget. Time spent waiting for a person's approval does not count against it.
import { onAgentEvent } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Run } from "./scope.js";

/** OpenClaw passes a value near the largest timer delay to mean "no limit". */
const UNLIMITED_MS = 2_147_000_000;

export class Deadline {
  expired = false;

  readonly #run: Run;
  readonly #approvals = new Set<unknown>();
  #remainingMs: number;
  #endsAt = 0;
  #timer?: NodeJS.Timeout;

  constructor(run: Run) {
    const { attempt } = run;
    this.#run = run;
    this.#remainingMs = attempt.timeoutMs;
    if (attempt.timeoutMs >= UNLIMITED_MS) {
      attempt.onAttemptDeadlineChanged?.({ kind: "unlimited" });
    } else {
      run.defer(() => clearTimeout(this.#timer));
      run.defer(
        onAgentEvent(({ runId, stream, data }) => {
          if (runId === attempt.runId && stream === "lifecycle") this.#trackApproval(data);
        }),
      );
      this.#resume();
    }
    attempt.onAttemptTimeoutArmed?.();
  }

  #trackApproval({ phase, approvalId }: Record<string, unknown>): void {
    if (phase === "waiting-approval") {
      if (this.#approvals.size === 0) this.#pause();
      this.#approvals.add(approvalId);
    } else if (phase === "approval-resolved" && this.#approvals.delete(approvalId)) {
      if (this.#approvals.size === 0) this.#resume();
    }
  }

  #pause(): void {
    clearTimeout(this.#timer);
    this.#remainingMs = this.#endsAt - Date.now();
    this.#run.attempt.onAttemptDeadlineChanged?.({ kind: "unlimited" });
  }

  #resume(): void {
    this.#endsAt = Date.now() + this.#remainingMs;
    this.#timer = setTimeout(() => this.#expire(), this.#remainingMs);
    this.#run.attempt.onAttemptDeadlineChanged?.({ kind: "bounded", deadlineAtMs: this.#endsAt });
  }

  #expire(): void {
    const { attempt, signal, abort } = this.#run;
    if (signal.aborted) return;
    this.expired = true;
    const reason = new DOMException(`The turn ran past ${attempt.timeoutMs} ms.`, "TimeoutError");
    abort(reason);
    attempt.onAttemptTimeout?.(reason);
  }
}
