// The callbacks of a pool or a proxy, which outlive any turn.
import { readFile } from "node:fs/promises";
import type { Logger, Network } from "../core.cjs";
import type * as Api from "../index.js";
import { type Callback, serve } from "./callbacks.cjs";
import { requireFunctions, requireObject } from "./wire.cjs";

export function serveNetwork(options: Api.NetworkOptions): Callback<Network & Logger> {
  requireObject(options, "options");
  requireFunctions(options, ["resolveAddresses", "onLog"]);
  return serve<Network & Logger>({
    // No answer would mean that there is no policy, so a callback that returns nothing refuses.
    resolveAddresses: async (query) =>
      options.resolveAddresses && ((await options.resolveAddresses(query)) ?? []),
    trustedRoots,
    log: (level, message) => options.onLog?.(level, message),
  });
}

async function trustedRoots(): Promise<readonly string[]> {
  // Loading it takes milliseconds that a plain-HTTP or subscription user need not pay.
  const tls: typeof import("node:tls") = require("node:tls");
  if (tls.getCACertificates) return tls.getCACertificates("default");
  // Node 20 cannot list the extra roots. Like Node, go on without a file that cannot be read.
  const extra = process.env.NODE_EXTRA_CA_CERTS;
  return [
    ...tls.rootCertificates,
    ...(extra
      ? await readFile(extra, "utf8").then(
          (pem) => [pem],
          () => [],
        )
      : []),
  ];
}
