// The library's errors, in the shapes that drive OpenClaw's fallback and profile rotation.
import {
  AgentHarnessPreflightError,
  embeddedAgentLog,
} from "openclaw/plugin-sdk/agent-harness-runtime";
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

/** These stop every model on this runtime, so only a fallback on another is tried. */
const INSTALL_FAULTS: CopilotErrorCode[] = ["COPILOT_BINARY_MISSING", "COPILOT_SDK_MISSING"];
const CONFIG_FAULTS: CopilotErrorCode[] = ["COPILOT_ENDPOINT_REFUSED", "COPILOT_MODEL_UNSUPPORTED"];

/** One model's config is at fault. Thrown, it has the host try any fallback, or else show the message. */
export class ConfigFault extends Error {}

/** `reason` is the failover reason for an error that is not the library's and has none. */
export function hostFailure(error: unknown, model: FailedModel, reason?: string): Error {
  const cause = error instanceof Error ? error : new Error(String(error));
  if (!(cause instanceof CopilotError)) {
    return reason && !isFailoverError(cause) ? failoverError(cause, model, reason) : cause;
  }
  const message = `${cause.message} (${cause.code})`;
  // This kind of error ends the host's retries and fallbacks, which would spend more.
  if (cause.code === "COPILOT_SPENDING_CAP")
    return new AgentHarnessPreflightError(message, { cause, userMessage: message });
  if (!cause.partial?.toolsStarted && INSTALL_FAULTS.includes(cause.code)) {
    return new AgentHarnessPreflightError(message, {
      scope: "harness",
      cause,
      userMessage: message,
    });
  }
  if (!cause.partial?.toolsStarted && CONFIG_FAULTS.includes(cause.code)) {
    // A fallback's answer would hide it.
    embeddedAgentLog.warn(`${model.provider}/${model.model} cannot run on copilot: ${message}`);
    return new ConfigFault(message, { cause });
  }
  const known = FAILOVER_REASONS[cause.code];
  return known ? failoverError(cause, model, known) : cause;
}
