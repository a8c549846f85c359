import type { Failure } from "../core.cjs";
import type * as Api from "../index.js";

export class CopilotError extends Error {
  override readonly name: string = "CopilotError";
  declare readonly code: Api.CopilotErrorCode;
  declare readonly status?: number;
  declare readonly retryAfterMs?: number;
  declare readonly retryable?: true;
  declare readonly partial?: Api.TurnResult;

  constructor({ message, partial, ...details }: Failure, options?: ErrorOptions) {
    super(message, options);
    Object.assign(this, details);
    // Not enumerable, so that logging the error does not log the conversation.
    Object.defineProperty(this, "partial", { value: partial });
  }
}

export function invalidInput(message: string): CopilotError {
  return new CopilotError({ code: "COPILOT_INVALID_INPUT", message });
}

/** JavaScript can throw anything, even a value that throws when it is read. */
export function describe(thrown: unknown): string {
  try {
    return String((thrown as Partial<Error> | undefined)?.message ?? thrown);
  } catch {
    return "an error that cannot be printed";
  }
}
