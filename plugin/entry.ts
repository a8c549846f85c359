// OpenClaw loads this several times in each process, so loading must open and start nothing.
import type { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry";
import type { PoolOptions } from "../lib/index.cjs";
import { registerCommands } from "./commands/register.js";
import { createCopilotAgentHarness } from "./harness.js";
import { LazyPool } from "./pool.js";
import { variablesForCommand } from "./published-variables.js";
import type { HostConfig } from "./types.js";

/** As checked against the schema in `openclaw.plugin.json`. */
interface Settings extends Pick<PoolOptions, "inactivityTimeoutMs" | "spendingCap"> {
  autoTier?: string;
  pool?: Pick<PoolOptions, "idleTtlMs" | "maxSessions" | "maxRuntimes">;
}

const MODES_WITH_HARNESSES = ["full", "discovery", "tool-discovery"];

export default {
  id: "copilot",
  name: "GitHub Copilot runtime",
  register(api: OpenClawPluginApi): void {
    if (!MODES_WITH_HARNESSES.includes(api.registrationMode)) return;
    const settings: Settings = api.pluginConfig ?? {};
    const pool = new LazyPool(
      {
        ...settings.pool,
        inactivityTimeoutMs: settings.inactivityTimeoutMs,
        spendingCap: settings.spendingCap,
        autoTier: settings.autoTier,
        // This module runs from a temporary copy, which may be deleted while the runtime is running.
        installDir: api.rootDir,
        onLog: (level, message) => api.logger[level === "trace" ? "debug" : level]?.(message),
      },
      (target, signal) => api.runtime.llm.acquireLocalService(target, signal),
    );
    // OpenClaw never calls the harness's `dispose` on the load that runs the turns.
    api.lifecycle.onDispose?.(() => pool.dispose());
    registerCommands(api, pool);
    api.on("resolve_exec_env", variablesForCommand);
    api.registerAgentHarness(
      createCopilotAgentHarness({
        pool,
        config: () => api.runtime.config.current() as HostConfig,
        routingRules: () => api.runtime.modelConfig,
      }),
    );
  },
};
