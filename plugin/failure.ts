// The library's errors, in the shapes that drive OpenClaw's fallback and profile rotation.
import { AgentHarnessPreflightError } from "openclaw/plugin-sdk/agent-harness-runtime";
import { CopilotError } from "../lib/index.cjs";
import type { CopilotErrorCode } from "../lib/index.cjs";
import { failoverError, isFailoverError } from "./openclaw/errors.js";
import type { FailedModel } from "./openclaw/errors.js";

const FAILOVER_REASONS: Partial<Record<CopilotErrorCode, string>> = {
  COPILOT_AUTH_INVALID: "auth",
  COPILOT_AUTH_REJECTED: "auth",
  COPILOT_BILLING: "billing",
  COPILOT_MODEL_UNAVAILABLE: "model_not_found",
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

/** `reason` is the failover reason for an error that is not the library's and has none. */
export function hostFailure(error: unknown, model: FailedModel, reason?: string): Error {
  const cause = error instanceof Error ? error : new Error(String(error));
  if (!(cause instanceof CopilotError)) {
    return reason && !isFailoverError(cause) ? failoverError(cause, model, reason) : cause;
  }
  const setupFault = !cause.partial?.toolsStarted && SETUP_FAULTS[cause.code];
  if (setupFault) {
    const message = `${cause.message} (${cause.code})`;
    return new AgentHarnessPreflightError(message, { ...setupFault, cause, userMessage: message });
  }
  const known = FAILOVER_REASONS[cause.code];
  return known ? failoverError(cause, model, known) : cause;
}
