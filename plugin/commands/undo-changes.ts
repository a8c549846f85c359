// The settings that take every model off this runtime.
import type { HostConfig } from "../types.js";
import type { Change } from "./config-changes.js";

/** Whether a `provider/model` cannot run on the built-in runtime. */
export type NeedsUs = (model: string) => boolean;

export interface Undoing {
  changes: Change[];
  /** The settings that name a model which needs this runtime, and had no replacement. */
  stranded: Change[];
}

/** Looks at every key, since a route that another overrides would come into force later. */
export function planUndo(config: HostConfig, needsUs: NeedsUs, replacement?: string): Undoing {
  const aliases = new Map<string, string>();
  const settings: { path: string[]; from: unknown }[] = [];
  const visit = (from: unknown, path: string[]): void => {
    settings.push({ path, from });
    if (typeof from !== "object" || from === null) return;
    if ("alias" in from) aliases.set(String(from.alias).toLowerCase(), path.at(-1)!);
    for (const [key, value] of Object.entries(from)) visit(value, [...path, key]);
  };
  visit(config, []);
  // A model can be named by its alias, and with an auth profile after `@`.
  const isNeedy = (name: unknown): boolean =>
    typeof name === "string" &&
    needsUs(aliases.get(name.toLowerCase()) ?? name.replace(/@[^/]*$/, ""));

  const changes: Change[] = [];
  const stranded: Change[] = [];
  for (const { path, from } of settings) {
    const key = path.at(-1) ?? "";
    const namesModel = /^primary$|model$/i.test(key) || path.includes("modelByChannel");
    if (key === "agentRuntime" && isOurs(from)) changes.push({ path, from });
    else if (namesModel && isNeedy(from)) {
      (replacement ? changes : stranded).push({ path, from, to: replacement });
    } else if (key === "fallbacks" && Array.isArray(from) && from.some(isNeedy)) {
      changes.push({ path, from, to: from.filter((name) => !isNeedy(name)) });
    }
  }
  return { changes, stranded };
}

export function isOurs(runtime: unknown): boolean {
  const id = typeof runtime === "object" ? (runtime as { id?: unknown } | null)?.id : runtime;
  return typeof id === "string" && id.trim().toLowerCase() === "copilot";
}
