// Declares the commands. Each imports its module on first use, which keeps loading cheap.
import type { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry";
import type { LazyPool } from "../pool.js";
import { POOL_STATS_METHOD, POOL_STATS_SCOPE, readPoolStats } from "./pool-stats.js";

/** The same as `cliCommands` in the manifest, which `openclaw --help` reads without loading us. */
const ROOT_COMMAND = {
  name: "copilot",
  description: "Set up, inspect and diagnose the GitHub Copilot runtime",
  hasSubcommands: true,
};

export function registerCommands(api: OpenClawPluginApi, pool: LazyPool): void {
  api.registerCli(
    async ({ program, config }) => {
      const { defineCli } = await import("./cli.js");
      const root = program.command(ROOT_COMMAND.name).description(ROOT_COMMAND.description);
      defineCli(root, { config, rules: api.runtime.modelConfig }, pool);
    },
    { descriptors: [ROOT_COMMAND] },
  );
  api.registerCommand({
    name: "copilot",
    description: "Show the Copilot runtime's status, models or health",
    acceptsArgs: true,
    // On chat channels, OpenClaw grants this to owners and to no one else.
    requiredScopes: ["operator.admin"],
    handler: async ({ args, config, agentId }) => {
      const { answerInChat } = await import("./chat.js");
      return answerInChat({ config, rules: api.runtime.modelConfig }, pool, { args, agentId });
    },
  });
  api.registerGatewayMethod(
    POOL_STATS_METHOD,
    async ({ respond }) => respond(true, await readPoolStats()),
    { scope: POOL_STATS_SCOPE },
  );
}
