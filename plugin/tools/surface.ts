// The tools of one attempt, built by the host under that attempt's authority and never reused.
import {
  applyEmbeddedAttemptToolsAllow,
  getPluginToolMeta,
  resolveEmbeddedAttemptToolConstructionPlan,
  supportsModelTools,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Run } from "../attempt/scope.js";
import { createTools, createToolSurfaceRuntime } from "../openclaw/tools.js";
import type { OfferedTools } from "../openclaw/tools.js";
import type { HostTool } from "../types.js";
import type { ToolCalls } from "./calls.js";
import { connectMcpTools } from "./mcp.js";
import { messageToolOwnsReply, toolOptionsOf } from "./options.js";
import { isReplaySafe } from "./outcomes.js";

const SEARCH_CONTROLS = ["tool_search", "tool_search_code", "tool_describe", "tool_call"];

export interface ToolSurface {
  /** What the model may call, narrowed by a hook's allowlist if there is one. */
  offer(toolsAllow?: string[]): OfferedTools;
}

export async function buildToolSurface(run: Run, calls: ToolCalls): Promise<ToolSurface> {
  const { attempt, workspace } = run;
  const { hostCapabilities: host } = attempt;
  const options = toolOptionsOf(run);
  const toolsEnabled = supportsModelTools(attempt.model);
  const forceMessageTool = messageToolOwnsReply(attempt);
  const plan = resolveEmbeddedAttemptToolConstructionPlan({
    disableTools: attempt.disableTools,
    isRawModelRun: run.isRaw,
    toolsEnabled,
    toolsAllow: options.runtimeToolAllowlist,
  });
  if (!plan.constructTools) return { offer: () => ({ tools: [], callableToolNames: [] }) };

  const runtime = await createToolSurfaceRuntime({
    ...attempt,
    agentId: run.agentId,
    sessionKey: run.policySessionKey,
    abortSignal: run.signal,
    modelProvider: attempt.provider,
    modelToolsEnabled: toolsEnabled,
    isRawModelRun: run.isRaw,
    forceMessageTool,
    forceCodeModeControls: attempt.forceCodeModeTools,
    runtimeToolAllowlist: options.runtimeToolAllowlist,
    // The runtime refuses a call to a tool that was not declared to it.
    supportsDeferredToolCalls: false,
    executeTool: (call) => calls.runNested(call),
  });
  run.defer(runtime.cleanup);

  // The tools that schedule or spawn work read these, so that the work gets only this turn's tools.
  const inheritedNames: string[] = [];
  const cronCreatorTools: { name: string; aliasName?: string; pluginId?: string }[] = [];
  const built = await createTools(
    attempt,
    {
      ...options,
      config: runtime.config,
      runtimeToolAllowlist: runtime.runtimeToolAllowlist,
      includeToolSearchControls: runtime.includeToolSearchControls,
      toolSearchCatalogRef: runtime.toolSearchCatalogRef,
      toolSearchCatalogExecutor: runtime.toolSearchCatalogExecutor,
      includeCoreTools: plan.includeCoreTools,
      toolConstructionPlan: plan.codingToolConstructionPlan,
      inheritedToolAllowlistRef: inheritedNames,
      cronCreatorToolAllowlistRef: cronCreatorTools,
      registerRunCleanup: (cleanup) =>
        run.defer(() => cleanup(run.signal.aborted ? "cancel" : "completion")),
      onYield: (_message, acknowledgment) => calls.yieldTurn(acknowledgment),
    },
    { cwd: workspace.cwd },
  );
  const mcpTools = await connectMcpTools(run, options, built);
  const tools = allowed([...built, ...mcpTools], runtime.runtimeToolAllowlist)
    .filter((tool) => !attempt.forceRestartSafeTools || isControl(tool) || isReplaySafe(tool))
    .map((tool) => gateExecution(tool, attempt.toolExecutionAllow));
  // The host filled these before MCP and our own filters. An empty list inherits no limit.
  if (inheritedNames.length > 0)
    inheritedNames.push(...mcpTools.map(({ name }) => name.toLowerCase()));
  cronCreatorTools.push(
    ...mcpTools.map((tool) => ({
      name: tool.name.toLowerCase(),
      pluginId: getPluginToolMeta(tool)?.pluginId,
    })),
  );
  const names = new Set(tools.map(({ name }) => name.toLowerCase()));
  retain(inheritedNames, (name) => names.has(name));
  retain(cronCreatorTools, ({ name, aliasName = name }) => names.has(name) || names.has(aliasName));

  // The runtime's own `ask_user` takes the place of the host's, where policy allows that one.
  const executable = allowed(tools, attempt.toolExecutionAllow && [...attempt.toolExecutionAllow]);
  const question = executable.find(({ name }) => name === "ask_user");
  const bridged = tools.filter((tool) => tool !== question);
  const { promptToolPolicy } = runtime.compactTools(bridged, { localModelLeanApplied: true });
  calls.outcomes.codeModeEngaged = runtime.codeModeControlsEnabled;

  return {
    offer(toolsAllow) {
      const forceToolNames = forceMessageTool ? ["message"] : undefined;
      const offered = promptToolPolicy.apply({ toolsAllow, forceToolNames });
      const asks = question && allowed([question], toolsAllow).length > 0;
      return {
        ...offered,
        callableToolNames: [...offered.callableToolNames, ...(asks ? [question.name] : [])],
        // Code mode's controls are made after the host has bound the rest to this attempt.
        tools: offered.tools.flatMap((tool) =>
          bridged.includes(tool) ? tool : host.bindToolSurface([tool], { cwd: workspace.cwd }),
        ),
      };
    },
  };
}

function allowed(tools: HostTool[], allowlist: string[] | undefined): HostTool[] {
  return applyEmbeddedAttemptToolsAllow(tools, allowlist, { toolMeta: getPluginToolMeta });
}

function retain<Item>(list: Item[], isKept: (item: Item) => boolean): void {
  list.splice(0, list.length, ...list.filter(isKept));
}

function isControl({ name }: HostTool): boolean {
  return SEARCH_CONTROLS.includes(name);
}

/** Some background runs show every schema, to share a prompt cache, yet may run only a few. */
function gateExecution(tool: HostTool, executable: readonly string[] | undefined): HostTool {
  if (!executable || isControl(tool) || allowed([tool], [...executable]).length > 0) return tool;
  const { name, label, description, parameters } = tool;
  const execute = (): Promise<never> =>
    Promise.reject(new Error(`${name} cannot be used in this run.`));
  return { name, label, description, parameters, execute };
}
