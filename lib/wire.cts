// Values on their way to and from the Rust core, as JSON text.
import { homedir } from "node:os";
import type * as Api from "../index.js";
import { CopilotError, describe, type Failure, invalidInput } from "./error.cjs";

// `JSON.stringify` writes a lone surrogate as an escape, which Rust's strings cannot hold.
const BACKSLASH_OR_SURROGATE = /\\(?:\\|ud[89a-f][0-9a-f]{2})/g;

export function encode(value: unknown): string {
  let json: string;
  try {
    json = JSON.stringify(value) ?? "null";
  } catch (error) {
    throw invalidInput(
      `A value is cyclic, nested too deeply or not JSON: ${describe(error).split("\n")[0]}.`,
    );
  }
  return json.includes("\\ud")
    ? json.replace(BACKSLASH_OR_SURROGATE, (escape) => (escape === "\\\\" ? escape : "\ufffd"))
    : json;
}

export function decode<T>(answer: string): T {
  const outcome = JSON.parse(answer) as { Ok: T } | { Err: Failure };
  if ("Err" in outcome) throw new CopilotError(outcome.Err);
  return outcome.Ok;
}

/** Synchronous native calls throw their encoded failure as an error's message. */
export function decodeThrown<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    const message = describe(error);
    if (message.startsWith('{"Err":')) return decode(message);
    throw error instanceof CopilotError
      ? error
      : new CopilotError({ code: "COPILOT_INTERNAL", message }, { cause: error });
  }
}

export function requireObject(value: unknown, name: string): void {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    throw invalidInput(`\`${name}\` must be an object. See index.d.ts for its type.`);
  }
}

export function requireFunctions<T extends object>(
  holder: T,
  names: readonly (keyof T & string)[],
): void {
  const wrong = names.find(
    (name) => holder[name] !== undefined && typeof holder[name] !== "function",
  );
  if (wrong) throw invalidInput(`\`${wrong}\` must be a function.`);
}

interface Machine {
  env: Api.Environment;
  homeDir: string;
  cwd: string;
}

export function machine(
  env: Api.Environment = process.env,
  homeDir: () => string = homedir,
): Machine {
  try {
    return { env, homeDir: homeDir(), cwd: process.cwd() };
  } catch (error) {
    throw invalidInput(`Cannot find the home or the working folder: ${describe(error)}.`);
  }
}
