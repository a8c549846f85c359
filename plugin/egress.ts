import {
  resolvePinnedHostnameWithPolicy,
  resolveSsrFPolicyForUrl,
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
  const { addresses } = await resolvePinnedHostnameWithPolicy(query.hostname, { policy });
  return addresses;
}
