// `login` and `logout`: the user that the runtime keeps under the agent's Copilot home.
import type { CopilotClientPool, Credentials } from "../../lib/index.cjs";
import { resolveCredentials } from "../credentials.js";
import type { Agent } from "./agent.js";
import { withDeadline } from "./deadline.js";
import type { Block, Report } from "./report.js";
import { rankTokenSources, readAccount } from "./subscription.js";

export async function login(agent: Agent, pool: CopilotClientPool, token: string): Promise<Report> {
  const user = await loggedInUser(agent);
  await withDeadline("GitHub", (signal) => pool.login({ ...user, token, signal }));
  // A new runtime reads it back, which shows that it was stored.
  const { login = "an unnamed account" } = await readAccount(pool, user);
  return report(agent, `Agent ${agent.agentId} is logged in as ${login}.`, { login });
}

export async function logout(agent: Agent, pool: CopilotClientPool): Promise<Report> {
  const user = await loggedInUser(agent);
  await withDeadline("The runtime", (signal) => pool.logout({ ...user, signal }));
  return report(agent, `Agent ${agent.agentId} is logged out.`, {});
}

function loggedInUser(agent: Agent): Promise<Credentials> {
  return resolveCredentials({ ...agent, auth: { useLoggedInUser: true } });
}

async function report(agent: Agent, outcome: string, data: object): Promise<Report> {
  const [overriddenBy] = await rankTokenSources(await resolveCredentials(agent));
  const consequence = overriddenBy
    ? `Its turns use ${overriddenBy}, which comes before a login.`
    : "If a gateway is running, `openclaw gateway restart` applies this at once.";
  const blocks: Block[] = [{ text: `${outcome} ${consequence}` }];
  return { ok: true, data: { agentId: agent.agentId, ...data, overriddenBy }, blocks };
}
