// The harness that OpenClaw calls. Each method imports its module on first use, to keep loading cheap.
import type { AgentHarnessV2 } from "openclaw/plugin-sdk/agent-harness";
import { findRouteRefusal } from "../lib/index.cjs";
import { ModelCatalog } from "./catalog.js";
import { needed } from "./openclaw/versions.js";
import { LazyPool } from "./pool.js";
import type { RoutingRules } from "./routing.js";
import type { AttemptResult, CopilotAttemptParams, HostConfig } from "./types.js";

export type { CopilotAttemptOptions, CopilotAttemptParams } from "./types.js";
export { LazyPool };

export interface CopilotHarnessOptions {
  /** The caller disposes it. Default: a pool with default settings, disposed with the harness. */
  pool?: LazyPool;
  /** The current config, which tells where a chat that is reset or deleted has its files. */
  config?(): HostConfig;
  /** Returns `api.runtime.modelConfig`. Default: the same rule, imported from the SDK. */
  routingRules?(): RoutingRules;
}

/** A plain object, because OpenClaw copies it and would lose a class's methods. */
export function createCopilotAgentHarness(options: CopilotHarnessOptions = {}): AgentHarnessV2 {
  const { pool = new LazyPool(), config = (): HostConfig => ({}) } = options;
  const catalog = new ModelCatalog(pool, options.routingRules);
  const withRemoval: AgentHarnessV2["withSessionDeletion"] = async (session, run) =>
    (await import("./removal.js")).withSessionRemoval(pool, config(), session, run);

  return {
    id: "copilot",
    label: "GitHub Copilot runtime",
    autoSelection: { providerIds: [] },
    // Otherwise a turn without an auth profile fails before GH_TOKEN or the login is tried.
    authBootstrap: "harness",
    conversationToolPolicySupport: "exact",
    contextEngineHostCapabilities: [
      "bootstrap",
      "assemble-before-prompt",
      "after-turn",
      "maintain",
    ],

    supports({ provider, modelProvider, providerOwnerPluginIds, requestedRuntime }) {
      if (requestedRuntime !== "copilot") {
        return { supported: false, reason: 'copilot needs agentRuntime: { id: "copilot" }' };
      }
      const reason = findRouteRefusal({
        provider,
        owners: providerOwnerPluginIds,
        endpoint: modelProvider?.baseUrl
          ? { api: modelProvider.api, baseUrl: modelProvider.baseUrl }
          : undefined,
      });
      return reason ? { supported: false, reason } : { supported: true, priority: 100 };
    },

    runAttempt: (params) => runCopilotAttempt(params, { pool }),
    finalizeSettledTurn: async (params) =>
      (await needed(import("./finalization.js"))).finalizeSettledTurn(pool, params),
    runIsolatedCompletionV2: async (params) =>
      (await needed(import("./completion.js"))).runIsolatedCompletion(pool, params),
    compact: async (params) => (await needed(import("./compaction.js"))).compact(pool, params),

    reset: async (session) => (await import("./removal.js")).resetSession(pool, config(), session),
    withSessionDeletion: withRemoval,
    withSessionContextReset: withRemoval,

    loadModelCatalog: (scope) => catalog.load(scope),
    readModelCatalogReadiness: (query) => catalog.readiness(query),
    runtimeArtifact: {
      validate: async (artifact) => (await import("./artifact.js")).isInstalled(pool, artifact),
    },
    ...(options.pool ? {} : { dispose: () => pool.dispose() }),
  };
}

/** Runs one OpenClaw attempt. Without a pool, the runtime starts and stops with the attempt. */
export async function runCopilotAttempt(
  params: CopilotAttemptParams,
  options: Pick<CopilotHarnessOptions, "pool"> = {},
): Promise<AttemptResult> {
  const { runAttempt } = await needed(import("./attempt/run.js"));
  const pool = options.pool ?? new LazyPool();
  try {
    return await runAttempt(pool, params);
  } finally {
    if (!options.pool) await pool.dispose();
  }
}
