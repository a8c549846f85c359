// An agent's GitHub account, reached with the credential that its turns would use.
import { resolveCopilotAuth } from "../../lib/index.cjs";
import type {
  CopilotAccount,
  CopilotClientPool,
  CopilotModelInfo,
  Credentials,
} from "../../lib/index.cjs";
import { withDeadline } from "./deadline.js";

export interface Account extends CopilotAccount {
  /** Which credential it is, in words. */
  source: string;
}

export async function readAccount(
  pool: CopilotClientPool,
  credentials: Credentials,
): Promise<Account> {
  const { source } = await resolveCopilotAuth(credentials);
  const account = await withDeadline("GitHub", (signal) =>
    pool.account({ ...credentials, signal }),
  );
  return { source, ...account };
}

export function describeAccount({ login = "A Copilot account", host, source }: Account): string {
  return `${login}${host ? ` on ${host.replace("https://", "")}` : ""}, from ${source}.`;
}

export function readModels(
  pool: CopilotClientPool,
  credentials: Credentials,
): Promise<CopilotModelInfo[]> {
  return withDeadline("GitHub", (signal) => pool.listModels({ ...credentials, signal }));
}

/** The sources that hold a token, in order of precedence. Resolves repeatedly, removing each one found. */
export async function rankTokenSources(credentials: Credentials): Promise<string[]> {
  const sources: string[] = [];
  const env = { ...process.env };
  let auth = await resolveCopilotAuth(credentials);
  while (auth.authMode === "gitHubToken") {
    sources.push(auth.source);
    if (auth.authProfileId.startsWith("env:")) delete env[auth.authProfileId.slice("env:".length)];
    auth = await resolveCopilotAuth({ env });
  }
  return sources;
}
