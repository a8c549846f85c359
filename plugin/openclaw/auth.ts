// The untyped, private and deprecated parts of OpenClaw's credential store.
import * as providerAuth from "openclaw/plugin-sdk/provider-auth";
import type { Credentials } from "../../lib/index.cjs";
import { newest } from "./versions.js";

export { resolveApiKeyForProvider } from "openclaw/plugin-sdk/provider-auth-runtime";

export const openAuthProfileStore = newest(providerAuth, "ensureAuthProfileStore");

/** How OpenClaw wraps the token of an older enterprise login, as JSON with its domain. */
const WRAPPED_TOKEN_PREFIX = "openclaw-github-copilot-oauth:v1:";

export function unwrapToken(key: string | undefined): Credentials {
  if (!key?.startsWith(WRAPPED_TOKEN_PREFIX)) return { resolvedApiKey: key };
  try {
    const { token, githubDomain }: Record<string, string> = JSON.parse(
      key.slice(WRAPPED_TOKEN_PREFIX.length),
    );
    return { resolvedApiKey: token, githubDomain };
  } catch {
    // The parser's message would quote the token. Without one, the library names the profile and the fix.
    return {};
  }
}
