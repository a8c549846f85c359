// `models`: what the agent's GitHub account can use.
import type { CopilotClientPool } from "../../lib/index.cjs";
import { resolveCredentials, SUBSCRIPTION } from "../credentials.js";
import { isRouted } from "../routing.js";
import type { Agent } from "./agent.js";
import type { Report } from "./report.js";
import { readModels } from "./subscription.js";

export async function models(agent: Agent, pool: CopilotClientPool): Promise<Report> {
  const offered = (await readModels(pool, await resolveCredentials(agent))).map((model) => ({
    ref: `${SUBSCRIPTION}/${model.id}`,
    ...model,
    routed: isRouted(agent, { provider: SUBSCRIPTION, id: model.id }),
  }));
  const rows = offered.map(({ ref, id, contextWindow, vision, reasoningEfforts, routed }) => [
    ref,
    contextWindow ? `${Math.round(contextWindow / 1000)}k` : "-",
    // What `auto` takes depends on the model that it picks.
    id === "auto" ? "-" : vision ? "text+image" : "text",
    reasoningEfforts.join(",") || "-",
    routed ? "yes" : "no",
  ]);
  const tiers = offered.flatMap((model) => model.tiers ?? []);
  return {
    ok: true,
    data: { agentId: agent.agentId, models: offered },
    blocks: [
      { heading: `Copilot models for agent ${agent.agentId}` },
      { table: [["Model", "Context", "Input", "Reasoning", "Routed"], ...rows] },
      ...(tiers.length > 0
        ? [{ text: `Tiers of auto, for the setting autoTier: ${tiers.join(", ")}` }]
        : []),
      { text: "To route one to the Copilot runtime: `openclaw copilot setup <model>`" },
    ],
  };
}
