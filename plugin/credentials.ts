// OpenClaw resolves no credential for a harness that has `authBootstrap`. This reads the one that
// the host selected; the library decides what applies when there is none.
import {
  isNonSecretApiKeyMarker,
  resolveAuthProfileOrder,
} from "openclaw/plugin-sdk/provider-auth";
import type { Credentials } from "../lib/index.cjs";
import { hostFailure } from "./failure.js";
import { openAuthProfileStore, resolveApiKeyForProvider, unwrapToken } from "./openclaw/auth.js";
import type { Attempt, HostConfig } from "./types.js";

export const SUBSCRIPTION = "github-copilot";

export interface CredentialQuery extends Pick<
  Credentials,
  "agentId" | "agentDir" | "auth" | "copilotHome"
> {
  config?: HostConfig;
  /** Default: the subscription. */
  provider?: string;
  resolvedApiKey?: string;
  authProfileId?: string;
  /** Given by a caller for which the host has already chosen a profile, or none. */
  authProfileStore?: Attempt["authProfileStore"];
}

/** The one source of credentials for turns, compaction, completions, the catalog and commands. */
export async function resolveCredentials(query: CredentialQuery): Promise<Credentials> {
  const { agentId, agentDir, auth, copilotHome, provider = SUBSCRIPTION } = query;
  const location = { agentId, agentDir, copilotHome };
  if (!isSubscription(provider)) {
    const key = query.resolvedApiKey ?? (await readKey(query, provider, query.authProfileId));
    return { ...location, resolvedApiKey: key && !isNonSecretApiKeyMarker(key) ? key : undefined };
  }

  const account = { ...location, auth, githubDomain: configuredDomain(query.config) };
  if (auth?.useLoggedInUser || auth?.gitHubToken) return account;
  const authProfileId = query.authProfileId ?? (await firstProfile(query));
  if (!authProfileId) return account;
  const key = query.resolvedApiKey ?? (await readKey(query, SUBSCRIPTION, authProfileId));
  return { ...account, authProfileId, ...unwrapToken(key) };
}

export function isSubscription(provider: string): boolean {
  return provider.trim().toLowerCase() === SUBSCRIPTION;
}

async function firstProfile({
  agentDir,
  authProfileStore,
  config,
}: CredentialQuery): Promise<string | undefined> {
  if (authProfileStore) return undefined;
  const store = await openAuthProfileStore(agentDir, { allowKeychainPrompt: false });
  return resolveAuthProfileOrder({ cfg: config, store, provider: SUBSCRIPTION })[0];
}

async function readKey(
  { agentDir, authProfileStore, config }: CredentialQuery,
  provider: string,
  profileId: string | undefined,
): Promise<string | undefined> {
  try {
    const { apiKey } = await resolveApiKeyForProvider({
      provider,
      cfg: config,
      agentDir,
      profileId,
      store: authProfileStore,
      // Moving on to the next profile is the host's job, and it must know which one failed.
      lockedProfile: true,
    });
    return apiKey;
  } catch (error) {
    throw hostFailure(error, { provider, profileId }, "auth");
  }
}

function configuredDomain(config: HostConfig | undefined): string | undefined {
  const configured = config?.models?.providers?.[SUBSCRIPTION]?.params?.githubDomain;
  const fromEnv = process.env.COPILOT_GITHUB_DOMAIN?.trim();
  return fromEnv || (typeof configured === "string" ? configured : undefined);
}
