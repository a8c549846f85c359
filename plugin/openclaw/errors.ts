// Errors that OpenClaw recognizes by shape or wording, since it exports no class for them.

/** The model and credential that a failed call used. */
export interface FailedModel {
  provider: string;
  model?: string;
  profileId?: string;
}

/** Has the host try another auth profile or a fallback model, according to `reason`. */
export function failoverError(
  cause: Error & { code?: string; status?: number; retryAfterMs?: number },
  model: FailedModel,
  reason: string,
): Error {
  const { message, code, status, retryAfterMs } = cause;
  const headers = retryAfterMs === undefined ? {} : { "retry-after": String(retryAfterMs / 1000) };
  const fields = { name: "FailoverError", reason, code, status, headers, rawError: message };
  return Object.assign(new Error(message, { cause }), fields, model);
}

export function isFailoverError(error: Error): boolean {
  return error.name === "FailoverError";
}

export function isMissingGatewayCredentials(error: unknown): boolean {
  return error instanceof Error && error.name === "GatewayCredentialsRequiredError";
}

export function isUnknownGatewayMethod(error: Error): boolean {
  return error.message.includes("unknown method");
}

/** The host lets only a queued message's own turn store it under its key, and that turn may be over. */
export function isCustodyError(error: unknown): boolean {
  return error instanceof Error && /^(?:Pending|Collected) input\b/.test(error.message);
}
