// Forwards the library's events of one turn to the host.
import { runAgentHarnessBeforeCompactionHook } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { AssistantMessage, Compaction, Message, TurnEvent } from "../../lib/index.cjs";
import { reportCompaction } from "../compaction.js";
import type { ToolOutcomes } from "../tools/outcomes.js";
import type { AttemptResult } from "../types.js";
import type { TurnState } from "./active-run.js";
import { CreditMeter } from "./credits.js";
import { ModelCalls } from "./model-calls.js";
import type { ReplyStream } from "./reply-stream.js";
import type { AnswerReview } from "./review.js";
import type { Run } from "./scope.js";
import { isAnswerText } from "./visible-text.js";

interface Parts {
  state: TurnState;
  stream: ReplyStream;
  review: AnswerReview;
  outcomes: ToolOutcomes;
}

export class TurnEvents {
  /** The turn's finished messages so far. */
  readonly messages: Message[] = [];
  readonly compactions: Pick<AttemptResult, "compactionTokensAfter"> & { compactionCount: number } =
    { compactionCount: 0 };

  readonly modelCalls: ModelCalls;
  readonly credits: CreditMeter;

  readonly #run: Run;
  readonly #parts: Parts;
  #announcedModel?: string;

  constructor(run: Run, parts: Parts) {
    this.#run = run;
    this.#parts = parts;
    this.modelCalls = new ModelCalls(run);
    this.credits = new CreditMeter(run.attempt);
  }

  async handle(event: TurnEvent): Promise<void> {
    const { attempt } = this.#run;
    const { stream, review } = this.#parts;
    this.credits.note(event);
    switch (event.type) {
      case "started":
        attempt.userTurnTranscriptRecorder?.markSentToProvider?.();
        return attempt.onExecutionPhase?.({
          phase: "model_call_started",
          provider: attempt.provider,
          model: attempt.modelId,
          firstModelCallStarted: true,
        });
      case "modelCallStarted":
        return this.modelCalls.start();
      case "reasoning":
        return this.#isMuted() ? undefined : stream.addReasoning(event);
      case "text":
        return this.#isMuted() || review.isActive ? undefined : stream.addText(event);
      case "message":
        return this.#onMessage(event.message);
      case "usage":
        this.modelCalls.end("completed");
        return attempt.hostCapabilities.reportOutputTokens?.(event.usage.output);
      case "compactionStarted":
        this.modelCalls.end("error");
        return this.#onCompactionStarted();
      case "compactionEnded":
        return this.#onCompactionEnded(event.compaction);
    }
  }

  /** No text is streamed if the run is silent, or has sent an approval prompt or a reply by tool. */
  #isMuted(): boolean {
    const { outcomes } = this.#parts;
    const { silentExpected = false } = this.#run.attempt;
    return silentExpected || outcomes.askedForApproval || outcomes.deliveries.replacesText;
  }

  async #onMessage(message: Message): Promise<void> {
    const { stream, review } = this.#parts;
    this.messages.push(message);
    this.#run.attempt.onRunProgress?.({ reason: `message:${message.role}`, backend: "copilot" });
    if (message.role !== "assistant") return;
    this.#announceModel(message);
    const isShown = isAnswerText(message) && (await review.accepts(message)) && !this.#isMuted();
    await stream.endMessage(isShown ? message.text : "");
  }

  /** Tells gateway clients which model answers, since with `auto` the config does not. */
  #announceModel({ model }: AssistantMessage): void {
    if (!model || model === this.#announcedModel) return;
    this.#announcedModel = model;
    this.#run.emit("lifecycle", { phase: "model", provider: this.#run.attempt.provider, model });
  }

  async #onCompactionStarted(): Promise<void> {
    const { attempt, emit, hookContext } = this.#run;
    this.#parts.state.isCompacting = true;
    emit("compaction", { phase: "start" });
    await runAgentHarnessBeforeCompactionHook({
      sessionFile: attempt.sessionFile,
      ctx: hookContext,
    });
  }

  async #onCompactionEnded(compaction: Compaction): Promise<void> {
    const { attempt, emit, hookContext } = this.#run;
    this.#parts.state.isCompacting = false;
    if (compaction.compacted) {
      this.compactions.compactionCount += 1;
      this.compactions.compactionTokensAfter = compaction.tokensAfter;
    }
    emit("compaction", { phase: "end", completed: compaction.compacted, willRetry: false });
    await reportCompaction(compaction, attempt.sessionFile, hookContext);
  }
}
