// The hooks `model_call_started` and `model_call_ended`.
import { randomUUID } from "node:crypto";
import { getAgentHarnessHookRunner } from "openclaw/plugin-sdk/agent-harness-runtime";
import { bestEffort } from "./best-effort.js";
import type { Run } from "./scope.js";

export class ModelCalls {
  readonly #run: Run;
  #open?: { callId: string; startedAt: number };

  constructor(run: Run) {
    this.#run = run;
  }

  start(): void {
    this.end("error");
    const { attempt, hookContext } = this.#run;
    const { callId } = (this.#open = {
      callId: `${attempt.runId}:model:${randomUUID()}`,
      startedAt: Date.now(),
    });
    void bestEffort(() =>
      getAgentHarnessHookRunner()?.runModelCallStarted(this.#event(callId), hookContext),
    );
  }

  /** Does nothing between calls. */
  end(outcome: "completed" | "error"): void {
    if (!this.#open) return;
    const { callId, startedAt } = this.#open;
    this.#open = undefined;
    const event = { ...this.#event(callId), durationMs: Date.now() - startedAt, outcome };
    void bestEffort(() =>
      getAgentHarnessHookRunner()?.runModelCallEnded(event, this.#run.hookContext),
    );
  }

  #event(callId: string) {
    const { runId, sessionId, sessionKey, provider, modelId, model, contextTokenBudget } =
      this.#run.attempt;
    return {
      runId,
      callId,
      sessionId,
      sessionKey,
      provider,
      model: modelId,
      api: model.api,
      contextTokenBudget,
    };
  }
}
