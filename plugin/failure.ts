// The library's errors, in the shapes that drive OpenClaw's fallback and profile rotation.
import { AgentHarnessPreflightError } from "openclaw/plugin-sdk/agent-harness-runtime";
import { CopilotError } from "../lib/index.cjs";
import type { CopilotErrorCode } from "../lib/index.cjs";

const FAILOVER_REASONS: Partial<Record<CopilotErrorCode, string>> = {
  COPILOT_AUTH_INVALID: "auth",
  COPILOT_AUTH_REJECTED: "auth",
  COPILOT_BILLING: "billing",
  COPILOT_PROVIDER_UNAVAILABLE: "server_error",
  COPILOT_RATE_LIMITED: "rate_limit",
  COPILOT_STALLED: "timeout",
  COPILOT_TLS_FAILED: "tls_certificate",
};

/** Only the operator can fix these. With `harness`, a fallback on another runtime is still tried. */
const SETUP_FAULTS: Partial<Record<CopilotErrorCode, { scope?: "harness" }>> = {
  COPILOT_BINARY_MISSING: { scope: "harness" },
  COPILOT_SDK_MISSING: { scope: "harness" },
  COPILOT_ENDPOINT_REFUSED: {},
  COPILOT_MODEL_UNSUPPORTED: {},
};

interface Route {
  provider: string;
  model?: string;
  profileId?: string;
}

/** `reason` classes an error that is not the library's and has no class yet. */
export function hostFailure(error: unknown, route: Route, reason?: string): Error {
  const cause = error instanceof Error ? error : new Error(String(error));
  if (!(cause instanceof CopilotError)) {
    return reason && cause.name !== "FailoverError" ? failover(cause, route, reason) : cause;
  }
  const setupFault = !cause.partial?.toolsStarted && SETUP_FAULTS[cause.code];
  if (setupFault) {
    const message = `${cause.message} (${cause.code})`;
    return new AgentHarnessPreflightError(message, { ...setupFault, cause, userMessage: message });
  }
  // The host knows an overflow only by its wording.
  if (cause.code === "COPILOT_CONTEXT_OVERFLOW") {
    return new Error(`Context overflow: ${cause.message}`, { cause });
  }
  const known = FAILOVER_REASONS[cause.code];
  return known ? failover(cause, route, known) : cause;
}

/** The host exports no such class, and knows its instances by `name` and `reason`. */
function failover(cause: Error & Partial<CopilotError>, route: Route, reason: string): Error {
  const { message, code, status } = cause;
  const facts = { name: "FailoverError", reason, code, status, rawError: message };
  return Object.assign(new Error(message, { cause }), facts, route);
}
