// What the user sees of one tool call: live events, verbose lines and an approval prompt.
import {
  formatToolAggregate,
  formatToolProgressOutput,
  inferToolMetaFromArgs,
  projectAgentToolActivity,
  projectProgressCardChannelUpdate,
  sanitizeToolArgs,
  sanitizeToolResult,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import { asRecord } from "openclaw/plugin-sdk/string-coerce-runtime";
import { bestEffort } from "../attempt/best-effort.js";
import type { Run } from "../attempt/scope.js";
import { textOf } from "../transcript/from-host.js";
import type { HostToolResult } from "../types.js";
import type { Call, Outcome } from "./types.js";

/** Updates are throttled because each one holds a command's whole output so far. */
const UPDATE_INTERVAL_MS = 250;

export class ToolProgress {
  /** A few words on what the call does, such as the file that it reads. */
  readonly summary: string | undefined;

  readonly #run: Run;
  readonly #call: Call;
  readonly #startedAt = Date.now();
  #updatedAt = 0;

  constructor(run: Run, call: Call) {
    this.#run = run;
    this.#call = call;
    const detailMode = run.attempt.toolProgressDetail ?? "explain";
    this.summary = inferToolMetaFromArgs(call.tool.name, call.args, { detailMode });
  }

  async start(): Promise<void> {
    const { attempt, emit } = this.#run;
    const { tool, id, args } = this.#call;
    attempt.onExecutionPhase?.({
      phase: "tool_execution_started",
      tool: tool.name,
      toolCallId: id,
    });
    const activity = projectAgentToolActivity({ ...this.#identity(), args, phase: "start" });
    emit("item", { ...activity, startedAt: this.#startedAt });
    emit("tool", { ...this.#identity(), phase: "start", args: sanitizeToolArgs(args) });
    if (!(attempt.shouldEmitToolResult?.() ?? this.#isVerbose("on", "full"))) return;
    // A command line may hold secrets, so only the verbose level `full` shows it.
    const hidesDetail = this.#isCommand() && !this.#isVerbose("full");
    await this.#tellUser(this.#headline(hidesDetail ? undefined : this.summary));
  }

  update(partial: HostToolResult): void {
    if (Date.now() - this.#updatedAt < UPDATE_INTERVAL_MS) return;
    this.#updatedAt = Date.now();
    const partialResult = sanitizeToolResult(partial);
    this.#run.emit("tool", { ...this.#identity(), phase: "update", partialResult });
  }

  /** `result` is safe to show. Returns whether the user was sent a command to approve. */
  async end(outcome: Outcome, result: unknown, error: string | undefined): Promise<boolean> {
    const { attempt, emit } = this.#run;
    const { tool, args } = this.#call;
    const { isError, started } = outcome;
    const identity = this.#identity();
    const status = isError ? (started ? "failed" : "blocked") : "completed";
    const activity = projectAgentToolActivity({
      ...identity,
      args,
      result,
      status,
      phase: "result",
    });
    emit("tool", { ...identity, phase: "result", isError, result });
    emit("item", { ...activity, startedAt: this.#startedAt, endedAt: Date.now(), error });

    const plan =
      tool.name === "progress_card" && !isError && projectProgressCardChannelUpdate(args);
    if (plan) emit("plan", { phase: "update", title: "Plan updated", source: "copilot", ...plan });
    await bestEffort(() => attempt.onToolStreamBoundary?.());

    const details = asRecord(outcome.original.details);
    if (this.#isCommand() && details.status === "approval-pending") {
      return this.#promptForApproval(details);
    }
    if (attempt.shouldEmitToolOutput?.() ?? this.#isVerbose("full")) await this.#showOutput(result);
    return false;
  }

  async #promptForApproval(pending: Record<string, unknown>): Promise<boolean> {
    const { onToolResult } = this.#run.attempt;
    if (!onToolResult) return false;
    const { buildTypedExecApprovalPendingReplyPayload: build } =
      await import("openclaw/plugin-sdk/approval-reply-runtime");
    return bestEffort(() => onToolResult(build(pending as Parameters<typeof build>[0])));
  }

  async #showOutput(result: unknown): Promise<void> {
    const { content = [] } = result as Partial<HostToolResult>;
    const output = formatToolProgressOutput(textOf(content));
    if (output)
      await this.#tellUser(`${this.#headline(this.summary)}\n\`\`\`txt\n${output}\n\`\`\``);
  }

  async #tellUser(text: string): Promise<void> {
    await bestEffort(() => this.#run.attempt.onToolResult?.({ text }));
  }

  #headline(detail: string | undefined): string {
    const markdown = this.#run.attempt.toolResultFormat !== "plain";
    return formatToolAggregate(this.#call.tool.name, detail ? [detail] : undefined, { markdown });
  }

  #identity() {
    const { tool, id, parentId } = this.#call;
    return {
      name: tool.name,
      toolCallId: id,
      parentToolCallId: parentId,
      meta: this.summary,
      commandBearing: this.#isCommand(),
      hideFromChannelProgress: tool.hideFromChannelProgress,
    };
  }

  #isCommand(): boolean {
    return this.#call.tool.name === "exec";
  }

  #isVerbose(...levels: string[]): boolean {
    return levels.includes(this.#run.attempt.verboseLevel ?? "off");
  }
}
