import {
  resolvePinnedHostnameWithPolicy,
  resolveSsrFPolicyForUrl,
  SsrFBlockedError,
} from "openclaw/plugin-sdk/ssrf-runtime";
import type { AddressQuery } from "../lib/index.cjs";

/** Asks OpenClaw which addresses a connection to a configured endpoint may dial. */
export async function resolveAddresses(query: AddressQuery): Promise<readonly string[]> {
  const policy = resolveSsrFPolicyForUrl(new URL(query.origin), {
    // Fake-IP resolvers answer from these ranges for public names.
    allowRfc2544BenchmarkRange: true,
    allowIpv6UniqueLocalRange: true,
    // The host's `allowPrivateNetwork` would admit metadata addresses too.
    allowedOrigins: query.allowPrivateNetwork ? [query.origin] : undefined,
  });
  try {
    return (await resolvePinnedHostnameWithPolicy(query.hostname, { policy })).addresses;
  } catch (error) {
    // The library then reports a refused endpoint, with the setting that would admit it.
    if (error instanceof SsrFBlockedError) return [];
    throw error;
  }
}
