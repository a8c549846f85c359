// One tool call, from the model's arguments to the result that it is shown. Policy, approvals and
// `before_tool_call` are inside the `execute` that the host has wrapped.
import {
  createAgentToolResultMiddlewareRunner,
  extractToolErrorMessage,
  finalizeToolTerminalPresentation,
  formatToolExecutionErrorMessage,
  isToolResultError,
  runAgentHarnessAfterToolCallHook,
  sanitizeToolResult,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import { asRecord } from "openclaw/plugin-sdk/string-coerce-runtime";
import type { OpenClawTool, ToolResult } from "../../lib/index.cjs";
import type { Run } from "../attempt/scope.js";
import { consumeTrustedToolNoStartError, validateToolArguments } from "../openclaw/tools.js";
import type { CatalogExecutor } from "../openclaw/tools.js";
import type { HostTool, HostToolResult } from "../types.js";
import { decodedArguments } from "./encoding.js";
import { ToolOutcomes } from "./outcomes.js";
import { ToolProgress } from "./progress.js";
import { withSpeechAdvice } from "./speech.js";
import type { Call, Outcome } from "./types.js";

type Execute = (onUpdate: (partial: HostToolResult) => void) => Promise<HostToolResult>;

export class ToolCalls {
  readonly outcomes: ToolOutcomes;
  readonly #run: Run;
  readonly #finishTurn: () => void;
  readonly #middleware: ReturnType<typeof createAgentToolResultMiddlewareRunner>;

  constructor(run: Run, finishTurn: () => void) {
    const { sessionId, sessionKey, runId } = run.attempt;
    this.#run = run;
    this.#finishTurn = finishTurn;
    this.outcomes = new ToolOutcomes(run);
    // Middleware registers only for the host's own runtime ids, so with `copilot` none would run.
    const ids = { agentId: run.agentId, sessionId, sessionKey, runId };
    this.#middleware = createAgentToolResultMiddlewareRunner({ runtime: "openclaw", ...ids });
  }

  bridge(tool: HostTool): OpenClawTool {
    const { name, description, parameters, executionMode } = tool;
    return {
      name,
      description,
      parameters,
      executionMode,
      execute: async (id, args, signal) => {
        const decoded = await decodedArguments(this.#run.attempt.model, args);
        return this.#runDirect({ tool, id, args: asRecord(decoded) }, signal);
      },
    };
  }

  /** A call through tool search or code mode. The outer call carries its result to the model. */
  async runNested(nested: Parameters<CatalogExecutor>[0]): Promise<HostToolResult> {
    const { toolCallId: id, parentToolCallId: parentId, input, signal } = nested;
    const tool = nested.tool as HostTool;
    const outcome = await this.#observe({ tool, id, parentId, args: asRecord(input) }, (onUpdate) =>
      tool.execute(id, input, signal ?? this.#run.signal, (partial) => {
        onUpdate(partial);
        nested.onUpdate?.(partial);
      }),
    );
    if ("thrown" in outcome) throw outcome.thrown;
    return nested.acceptResultBeforeProjection(outcome.shown);
  }

  yieldTurn(acknowledgment: string | undefined): void {
    this.outcomes.yielded = { yieldDetected: true, yieldAcknowledgment: acknowledgment };
    this.#finishTurn();
  }

  async #runDirect(call: Call, signal: AbortSignal): Promise<ToolResult> {
    const { tool, id } = call;
    const { shown, isError } = await this.#observe(call, async (onUpdate) =>
      tool.execute(id, checkedArguments(call), signal, onUpdate),
    );
    const { attempt, transcript } = this.#run;
    finalizeToolTerminalPresentation({
      toolCallId: id,
      runId: attempt.runId,
      result: shown,
      isError,
    });
    transcript.toolResults.set(id, shown);
    return { content: shown.content, isError, terminate: shown.terminate };
  }

  async #observe(call: Call, execute: Execute): Promise<Outcome> {
    const { attempt, agentId, hookContext } = this.#run;
    const progress = new ToolProgress(this.#run, call);
    const startedAt = Date.now();
    this.outcomes.begin();
    await progress.start();

    const outcome = await this.#settle(call, () => execute((partial) => progress.update(partial)));
    const { executedArgs, endsTurn } = this.outcomes.record(call, outcome, progress.summary);
    const result = sanitizeToolResult(outcome.shown);
    const error = outcome.isError ? extractToolErrorMessage(result) : undefined;
    if (await progress.end(outcome, result, error)) this.outcomes.askedForApproval = true;
    void runAgentHarnessAfterToolCallHook({
      toolName: call.tool.name,
      toolCallId: call.id,
      runId: attempt.runId,
      agentId,
      sessionId: attempt.sessionId,
      sessionKey: attempt.sessionKey,
      channelId: hookContext.channelId,
      startArgs: executedArgs,
      result,
      error,
      startedAt,
    });
    if (endsTurn) this.#finishTurn();
    return outcome;
  }

  async #settle(call: Call, execute: () => Promise<HostToolResult>): Promise<Outcome> {
    const returned = await execute().then(
      (original) => ({ original, started: true }),
      (thrown: unknown) => ({
        original: errorResult(thrown),
        started: !(thrown instanceof InvalidArguments || consumeTrustedToolNoStartError(thrown)),
        thrown,
      }),
    );
    const failed = isToolResultError(returned.original);
    const shown = await this.#middleware.applyToolResultMiddleware({
      toolCallId: call.id,
      toolName: call.tool.name,
      args: call.args,
      cwd: this.#run.workspace.cwd,
      isError: failed,
      result: await withSpeechAdvice(this.#run.attempt, call.tool, returned.original),
    });
    return { ...returned, shown, isError: failed || isToolResultError(shown) };
  }
}

class InvalidArguments extends Error {}

/** The runtime does not validate the model's arguments. */
function checkedArguments({ tool, args }: Call): unknown {
  try {
    const prepared = tool.prepareArguments?.(args) ?? args;
    return validateToolArguments(tool, { name: tool.name, arguments: prepared });
  } catch (cause) {
    throw new InvalidArguments(describe(cause), { cause });
  }
}

function errorResult(thrown: unknown): HostToolResult {
  const error = describe(thrown);
  return { content: [{ type: "text", text: error }], details: { status: "error", error } };
}

function describe(thrown: unknown): string {
  return formatToolExecutionErrorMessage(thrown, "The tool failed.");
}
