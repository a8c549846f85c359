// Whether GitHub accepts the agent's credential, and offers the models that the config routes to it.
import type { CopilotClientPool, Credentials } from "../../lib/index.cjs";
import { resolveCredentials } from "../credentials.js";
import { parseRef } from "../routing.js";
import type { Agent } from "./agent.js";
import { failed } from "./report.js";
import type { Finding } from "./report.js";
import { describeAccount, rankTokenSources, readAccount, readModels } from "./subscription.js";

export async function checkSubscription(
  agent: Agent,
  pool: CopilotClientPool,
  models: string[],
): Promise<Finding[]> {
  try {
    const credentials = await resolveCredentials(agent);
    const account = describeAccount(await readAccount(pool, credentials));
    const message = `${account} ${explainChoice(await rankTokenSources(credentials))}`;
    return [
      { name: "credential", status: "ok", message },
      ...(await checkModels(pool, credentials, models)),
    ];
  } catch (error) {
    return [failed("credential", error)];
  }
}

function explainChoice([winner, ...others]: string[]): string {
  if (!winner) return "No auth profile or token variable is set.";
  if (others.length === 0) return "It is the only token, and a token comes before a login.";
  return `It comes before ${others.join(" and ")}.`;
}

async function checkModels(
  pool: CopilotClientPool,
  credentials: Credentials,
  models: string[],
): Promise<Finding[]> {
  const offered = (await readModels(pool, credentials)).map(({ id }) => id);
  return [...new Set(models)]
    .filter((model) => !["*", "auto", ...offered].includes(parseRef(model).id))
    .map((model) => ({
      name: "model",
      status: "fail",
      message: `This account cannot use ${model}.`,
      fix: "Choose one that `openclaw copilot models` lists, or enable it in GitHub's Copilot settings.",
    }));
}
