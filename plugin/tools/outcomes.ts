// What an attempt's tools did, as the host needs to know it to deliver, retry or fall back.
import {
  embeddedAgentLog,
  extractToolErrorMessage,
  extractToolResultMediaArtifact,
  filterToolResultMediaUrls,
  formatErrorMessage,
  getPluginToolMeta,
  getPluginToolSideEffectOwnerKey,
  HEARTBEAT_RESPONSE_TOOL_NAME,
  isAgentToolReplaySafe,
  isReplaySafeToolCall,
  normalizeHeartbeatToolResponse,
  sanitizeToolResult,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import { asRecord, readStringValue } from "openclaw/plugin-sdk/string-coerce-runtime";
import type { Run } from "../attempt/scope.js";
import { isChannelTool, normalizeAcceptedSessionSpawnResult } from "../openclaw/tools.js";
import type { AttemptResult, HostTool } from "../types.js";
import { Deliveries } from "./deliveries.js";
import { readMcpLinks } from "./mcp-links.js";
import type { McpLinks } from "./mcp-links.js";
import type { Call, Outcome } from "./types.js";

/** Whether running this tool twice does no harm, whatever its arguments. */
export function isReplaySafe(tool: HostTool): boolean {
  const plugin = getPluginToolMeta(tool);
  if (plugin) return plugin.replaySafe === true && !plugin.mcp;
  return isCore(tool) && isAgentToolReplaySafe(tool);
}

function isCore(tool: HostTool): boolean {
  return !getPluginToolMeta(tool) && !isChannelTool(tool);
}

export class ToolOutcomes {
  readonly deliveries: Deliveries;
  askedForApproval = false;
  codeModeEngaged = false;
  yielded?: Pick<AttemptResult, "yieldDetected" | "yieldAcknowledgment">;

  readonly #run: Run;
  readonly #metas: AttemptResult["toolMetas"] = [];
  readonly #spawns: NonNullable<AttemptResult["acceptedSessionSpawns"]> = [];
  readonly #mediaUrls = new Set<string>();
  readonly #latest: Pick<
    AttemptResult,
    "heartbeatToolResponse" | "lastToolError" | "toolAudioAsVoice" | "toolTrustedLocalMedia"
  > &
    McpLinks = {};
  #started = 0;
  #cronAdds = 0;
  #hadSideEffect = false;

  constructor(run: Run) {
    this.#run = run;
    this.deliveries = new Deliveries(run.attempt);
  }

  /** A call that is still running counts as a side effect. */
  get hadSideEffects(): boolean {
    return this.#hadSideEffect || this.#started > this.#metas.length;
  }

  begin(): void {
    this.#started += 1;
  }

  record(
    call: Call,
    outcome: Outcome,
    meta: string | undefined,
  ): { executedArgs: Record<string, unknown>; endsTurn: boolean } {
    const { tool, id } = call;
    const { original, isError, started } = outcome;
    const replaySafe =
      isReplaySafe(tool) || (isCore(tool) && isReplaySafeToolCall(tool.name, call.args));
    const ownerKey = getPluginToolSideEffectOwnerKey(tool);
    const terminal = this.#run.attempt.observeToolTerminal?.({
      toolCallId: id,
      toolName: tool.name,
      arguments: call.args,
      result: outcome.thrown ?? original,
      meta,
      executionStarted: started,
      replaySafe,
      outcome: isError ? "failure" : "success",
      failure: isError
        ? { error: extractToolErrorMessage(sanitizeToolResult(original)) }
        : undefined,
      ownerMutation: ownerKey ? { ownerKey } : undefined,
    });
    this.#latest.lastToolError = terminal?.lastToolError;
    this.#hadSideEffect ||= terminal?.sideEffectEvidence ?? (started && !replaySafe);

    const executed = { ...call, args: terminal?.executedArguments ?? call.args };
    const endsTurn = this.deliveries.record(executed, outcome);
    this.#metas.push({
      toolName: tool.name,
      toolCallId: id,
      meta,
      replaySafe,
      isError,
      terminate: endsTurn || outcome.shown.terminate,
      ...this.#backgroundWork(call, asRecord(original.details)),
    });
    if (!isError) this.#recordSuccess(executed, outcome);
    this.#notifyObserver(call, outcome);
    return { executedArgs: executed.args, endsTurn };
  }

  toResult() {
    const completedCount = this.#metas.length;
    return {
      ...this.#latest,
      ...this.yielded,
      ...this.deliveries.toResult(),
      toolMetas: this.#metas,
      acceptedSessionSpawns: this.#spawns,
      toolMediaUrls: this.#mediaUrls.size > 0 ? [...this.#mediaUrls] : undefined,
      successfulCronAdds: this.#cronAdds,
      didSendDeterministicApprovalPrompt: this.askedForApproval,
      codeModeEngaged: this.codeModeEngaged,
      itemLifecycle: {
        startedCount: this.#started,
        completedCount,
        activeCount: this.#started - completedCount,
      },
    } satisfies Partial<AttemptResult>;
  }

  #recordSuccess({ tool, args }: Call, { original, shown }: Outcome): void {
    if (tool.name === "sessions_spawn") {
      const spawn = normalizeAcceptedSessionSpawnResult(original);
      if (spawn) this.#spawns.push(spawn);
    } else if (tool.name === HEARTBEAT_RESPONSE_TOOL_NAME) {
      this.#latest.heartbeatToolResponse = normalizeHeartbeatToolResponse(original.details);
    } else if (tool.name === "automations" && args.action === "add") {
      this.#cronAdds += 1;
    }

    Object.assign(this.#latest, readMcpLinks(original.details));

    const media = extractToolResultMediaArtifact(shown);
    if (!media) return;
    // A plugin's tool does not get a core tool's right to attach local files by taking its name.
    const isTrusted = isCore(tool) || getPluginToolMeta(tool)?.trustedLocalMedia;
    const trustedNames = new Set(isTrusted ? [tool.name] : []);
    const urls = filterToolResultMediaUrls(tool.name, media.mediaUrls, shown, trustedNames);
    if (urls.length === 0) return;
    const allTrusted = this.#latest.toolTrustedLocalMedia ?? true;
    this.#latest.toolTrustedLocalMedia = allTrusted && media.trustedLocalMedia === true;
    this.#latest.toolAudioAsVoice ||= media.audioAsVoice;
    for (const url of urls) this.#mediaUrls.add(url);
  }

  #backgroundWork({ parentId }: Call, details: Record<string, unknown>) {
    if (this.codeModeEngaged && !parentId && details.status === "waiting") {
      return { codeModeSuspended: true };
    }
    if (details.async !== true || details.status !== "started") return {};
    const task = { ...asRecord(details.task), ...details };
    return {
      asyncStarted: true,
      asyncTaskRunId: readStringValue(task.runId),
      asyncTaskId: readStringValue(task.taskId),
    };
  }

  #notifyObserver({ tool }: Call, { shown, isError }: Outcome): void {
    try {
      const { onAgentToolResult } = this.#run.attempt;
      onAgentToolResult?.({ toolName: tool.name, result: sanitizeToolResult(shown), isError });
    } catch (error) {
      embeddedAgentLog.warn(`An observer of ${tool.name} failed: ${formatErrorMessage(error)}`);
    }
  }
}
