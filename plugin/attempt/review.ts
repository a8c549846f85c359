// `before_agent_finalize`: another plugin may ask for an answer to be revised before the user sees it.
import {
  getAgentHarnessHookRunner,
  runAgentHarnessBeforeAgentFinalizeHook,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import type { AssistantMessage } from "../../lib/index.cjs";
import type { ToolOutcomes } from "../tools/outcomes.js";
import type { HostMessage } from "../types.js";
import type { Run } from "./scope.js";
import { isAnswerText } from "./visible-text.js";

export class AnswerReview {
  /** Text is then held back until its message is complete and accepted. */
  readonly isActive: boolean;
  /** Why the latest answer must be revised. The host then runs another attempt. */
  revisionReason?: string;

  readonly #run: Run;
  readonly #outcomes: ToolOutcomes;
  readonly #messagesSoFar: () => HostMessage[];
  readonly #acceptedById = new Map<string, Promise<boolean>>();

  constructor(run: Run, outcomes: ToolOutcomes, messagesSoFar: () => HostMessage[]) {
    const {
      beforeAgentFinalizeRevisionAttempts: used = 0,
      maxBeforeAgentFinalizeRevisions: limit,
    } = run.attempt;
    const hasHook = getAgentHarnessHookRunner()?.hasHooks("before_agent_finalize") === true;
    this.isActive = hasHook && (!limit || used < limit);
    this.#run = run;
    this.#outcomes = outcomes;
    this.#messagesSoFar = messagesSoFar;
  }

  /** Cached so that the hook runs once: the reply stream and the transcript both call this. */
  accepts(message: AssistantMessage): Promise<boolean> {
    const accepted = this.#acceptedById.get(message.id) ?? this.#review(message);
    this.#acceptedById.set(message.id, accepted);
    return accepted;
  }

  async #review(message: AssistantMessage): Promise<boolean> {
    if (!this.isActive || !isAnswerText(message)) return true;
    const { attempt, transcript, hookContext, workspace } = this.#run;
    const answer = transcript.toHostAssistant(message);
    if (answer.stopReason !== "stop") return true;

    const outcome = await runAgentHarnessBeforeAgentFinalizeHook({
      event: {
        runId: attempt.runId,
        sessionId: attempt.sessionId,
        sessionKey: attempt.sessionKey,
        provider: attempt.provider,
        model: attempt.modelId,
        cwd: workspace.cwd,
        stopHookActive: false,
        lastAssistantMessage: message.text,
        messages: [...new Set([...this.#messagesSoFar(), answer])],
      },
      ctx: hookContext,
    });
    // Another pass could repeat what the tools have done.
    const revises = outcome.action === "revise" && !this.#outcomes.hadSideEffects;
    this.revisionReason = revises ? outcome.reason : undefined;
    return !revises;
  }
}
