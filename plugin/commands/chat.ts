// `/copilot` in chat. It runs in the gateway, so it sees the environment that turns see.
import type { PluginCommandContext } from "openclaw/plugin-sdk/plugin-entry";
import type { LazyPool } from "../pool.js";
import { selectAgent } from "./agent.js";
import type { Agent, CommandContext } from "./agent.js";
import { doctor } from "./doctor.js";
import { models } from "./models.js";
import { readPoolStats } from "./pool-stats.js";
import { renderForChat } from "./render.js";
import { failed } from "./report.js";
import type { Report } from "./report.js";
import { status } from "./status.js";

const COMMANDS = new Map<string, (agent: Agent, pool: LazyPool) => Promise<Report>>([
  ["status", (agent, pool) => pool.borrow((client) => status(agent, client, readPoolStats))],
  ["models", (agent, pool) => pool.borrow((client) => models(agent, client))],
  ["doctor", (agent, pool) => doctor(agent, pool)],
]);

export async function answerInChat(
  context: CommandContext,
  pool: LazyPool,
  { args, agentId }: Pick<PluginCommandContext, "args" | "agentId">,
): Promise<{ text: string }> {
  const name = args?.trim().toLowerCase() || "status";
  const command = COMMANDS.get(name);
  if (!command) return { text: `Usage: /copilot ${[...COMMANDS.keys()].join(" | ")}` };
  try {
    const { blocks } = await command(selectAgent(context, agentId), pool);
    return { text: renderForChat(blocks) };
  } catch (error) {
    return { text: renderForChat([{ findings: [failed(name, error)] }]) };
  }
}
