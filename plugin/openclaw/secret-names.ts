import { sanitizeEnvVars } from "openclaw/plugin-sdk/sandbox";

/** The names that OpenClaw takes for a secret's, or whose value no variable can hold. */
export function guardedNames(variables: Record<string, string>): string[] {
  return sanitizeEnvVars(variables).blocked;
}
