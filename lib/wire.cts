// Values on their way to and from the Rust core, as JSON text.
import { homedir } from "node:os";
import type { CallerProcess, Failure } from "../core.cjs";
import type * as Api from "../index.js";
import { CopilotError, describe, invalidInput } from "./error.cjs";

declare const content: unique symbol;

/** The JSON text of a `T`. */
export type Json<T> = string & { readonly [content]: T };
/** What an asynchronous call of the addon returns. */
export type Answer<T> = Promise<Json<{ Ok: T } | { Err: Failure }>>;

// `JSON.stringify` writes a lone surrogate as an escape, which Rust's strings cannot hold.
const BACKSLASH_OR_SURROGATE = /\\(?:\\|ud[89a-f][0-9a-f]{2})/g;

export function encode<T>(value: T): Json<T> {
  let json: string;
  try {
    json = JSON.stringify(value) ?? "null";
  } catch (error) {
    throw invalidInput(
      `A value is cyclic, nested too deeply or not JSON: ${describe(error).split("\n")[0]}.`,
    );
  }
  if (json.includes("\\ud")) {
    json = json.replace(BACKSLASH_OR_SURROGATE, (escape) =>
      escape === "\\\\" ? escape : "\ufffd",
    );
  }
  return json as Json<T>;
}

export async function decode<T>(answer: Answer<T>): Promise<T> {
  const outcome: { Ok: T } | { Err: Failure } = JSON.parse(await answer);
  if ("Err" in outcome) throw new CopilotError(outcome.Err);
  return outcome.Ok;
}

/** A synchronous call of the addon throws a plain `Error` with one of our codes, unless it panics. */
export function withCopilotErrors<T>(call: () => T): T {
  try {
    return call();
  } catch (cause) {
    if (cause instanceof CopilotError) throw cause;
    const { code, message } = cause as Failure;
    if (code?.startsWith("COPILOT_")) throw new CopilotError({ code, message });
    throw new CopilotError({ code: "COPILOT_INTERNAL", message }, { cause });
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

export function callerProcess(
  env: Api.Environment = process.env,
  homeDir: () => string = homedir,
): CallerProcess {
  try {
    return { env, homeDir: homeDir(), cwd: workingFolder() ?? homeDir() };
  } catch (error) {
    throw invalidInput(`Cannot find the home folder: ${describe(error)}.`);
  }
}

/** `undefined` if it has been deleted, as by a deployment. */
function workingFolder(): string | undefined {
  try {
    return process.cwd();
  } catch {
    return undefined;
  }
}
