// How the CLI, a process of its own, asks a running gateway about its pool.
import {
  callGatewayFromCli,
  isGatewayClientRequestError,
  isGatewayTransportError,
} from "openclaw/plugin-sdk/gateway-runtime";
import type { PoolStats } from "../../lib/index.cjs";
import { isMissingGatewayCredentials, isUnknownGatewayMethod } from "../openclaw/errors.js";
import { POOL_STATS_METHOD, POOL_STATS_SCOPE } from "./pool-stats.js";

export async function askGatewayForPool(): Promise<PoolStats | null> {
  try {
    const options = { progress: false, scopes: [POOL_STATS_SCOPE] };
    const stats: unknown = await callGatewayFromCli(POOL_STATS_METHOD, {}, {}, options);
    return stats as PoolStats;
  } catch (cause) {
    if (isOutOfReach(cause)) return null;
    if (isGatewayClientRequestError(cause) && isUnknownGatewayMethod(cause)) {
      const message =
        "The gateway loads this plugin once a model is routed to it. Run `openclaw copilot setup` or, if one is, see `openclaw logs`.";
      throw new Error(message, { cause });
    }
    throw cause;
  }
}

/** True if no gateway is listening or none was set up. False if one refused the request. */
function isOutOfReach(error: unknown): boolean {
  if (isGatewayTransportError(error)) return error.kind === "closed" && error.code === undefined;
  return isMissingGatewayCredentials(error);
}
