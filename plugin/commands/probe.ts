// `doctor --probe`: the one model call that any command makes.
import type { ConfigRoute, CopilotClientPool } from "../../lib/index.cjs";
import { isRouted, parseRef } from "../routing.js";
import type { Agent } from "./agent.js";
import { resolveConfiguredModel } from "./configured-model.js";
import { withDeadline } from "./deadline.js";
import { failed } from "./report.js";
import type { Finding } from "./report.js";

const name = "probe";

/** Calls the agent's default model if that is routed to us, else the first that is. */
export async function probe(
  agent: Agent,
  pool: CopilotClientPool,
  routes: ConfigRoute[],
): Promise<Finding> {
  if (routes.length === 0) return { name, status: "skip", message: "Needs a routed model." };
  try {
    const primary = agent.rules.resolveDefaultModelForAgent({
      cfg: agent.config,
      agentId: agent.agentId,
    });
    const preferred = { provider: primary.provider, id: primary.model };
    const ref = isRouted(agent, preferred) ? preferred : parseRef(routes[0].model);
    const access = await resolveConfiguredModel(agent, ref);
    const model = `${ref.provider}/${access.model.id}`;
    // Started first, so that the measured time leaves out the runtime's start.
    await pool.startRuntime(access);
    const start = performance.now();
    await withDeadline(model, (signal) =>
      pool.runTurn({ ...access, systemMessage: "Be brief.", prompt: "Say OK.", signal }),
    );
    const message = `${model} answered in ${Math.round(performance.now() - start)} ms.`;
    return { name, status: "ok", message };
  } catch (error) {
    return failed(name, error);
  }
}
