// OpenClaw calls GitHub itself for `/btw` and isolated completions, and reads only one of the token variables.
import { resolveCopilotAuth } from "../../lib/index.cjs";
import { resolveCredentials, SUBSCRIPTION } from "../credentials.js";
import type { Agent } from "./agent.js";

const READ_BY_HOST = "COPILOT_GITHUB_TOKEN";

/** Whether the built-in runtime has a token for the subscription. If not, the `variable` that has ours. */
export async function findHostToken(
  agent: Agent,
): Promise<{ hasToken: boolean; variable?: string }> {
  const credentials = await resolveCredentials(agent);
  if (credentials.authProfileId || process.env[READ_BY_HOST]?.trim()) return { hasToken: true };
  const auth = await resolveCopilotAuth(credentials);
  const variable =
    auth.authMode === "gitHubToken" ? auth.authProfileId.replace("env:", "") : undefined;
  return { hasToken: false, variable };
}

/** The profile names the variable, and holds no secret. */
export async function addTokenProfile({ agentDir }: Agent, variable: string): Promise<void> {
  const { upsertAuthProfile } = await import("openclaw/plugin-sdk/provider-auth");
  upsertAuthProfile({
    agentDir,
    profileId: `${SUBSCRIPTION}:${variable.toLowerCase()}`,
    credential: {
      type: "token",
      provider: SUBSCRIPTION,
      tokenRef: { source: "env", provider: "default", id: variable },
    },
  });
}
