// The settings that opt a model in, as a list that can be shown before it is applied.

import { parseRef } from "../routing.js";
import type { HostConfig } from "../types.js";
import type { Agent } from "./agent.js";

export interface Change {
  path: string[];
  from?: unknown;
  to: unknown;
}

export interface OptIn {
  /** `provider/model`. */
  model: string;
  /** Writes to the agent's own entry, not to the defaults of all agents. */
  agentOnly: boolean;
  keepDefault?: boolean;
}

type Tree = Record<string, unknown>;

const DEFAULTS = ["agents", "defaults"];

export function planChanges(agent: Agent, optIn: OptIn): Change[] {
  const { config, rules, agentId } = agent;
  const { model, agentOnly, keepDefault } = optIn;
  const own = ["agents", "entries", agentId];
  /** An agent's own setting overrides the default, so changing the default would do nothing. */
  const inForce = (keys: string[], forceOwn = agentOnly): string[] => {
    const isOwn = forceOwn || readSetting(config, [...own, ...keys]) !== undefined;
    return [...(isOwn ? own : DEFAULTS), ...keys];
  };
  const set = (path: string[], to: unknown): Change => ({
    path,
    from: readSetting(config, path),
    to,
  });

  const changes = [set(inForce(["models", model, "agentRuntime", "id"]), "copilot")];
  if (!keepDefault) {
    const path = inForce(["model"]);
    changes.push(
      set(typeof readSetting(config, path) === "object" ? [...path, "primary"] : path, model),
    );
  }
  const query = { cfg: config, agentId, catalog: [], raw: model };
  const resolved = rules.resolveAllowedModelRef({
    ...query,
    defaultProvider: parseRef(model).provider,
  });
  if ("error" in resolved) {
    const path = inForce(["modelPolicy", "allow"], false);
    // In an older config the model map is the allowlist, and OpenClaw writes it out on any save.
    const allowed = readSetting(config, path) ?? Object.keys(config.agents?.defaults?.models ?? {});
    changes.push(set(path, [...(allowed as string[]), model]));
  }
  return changes.filter(({ from, to }) => from !== to);
}

export function applyChanges(config: HostConfig, changes: Change[]): void {
  for (const { path, to } of changes) {
    const parent = path
      .slice(0, -1)
      .reduce((tree, key) => (tree[key] ??= {}) as Tree, config as Tree);
    parent[path[path.length - 1]] = to;
  }
}

/** As `openclaw config get` takes it. */
export function formatPath(path: string[]): string {
  const step = (key: string): string =>
    /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return path.map(step).join("").slice(1);
}

export function readSetting(config: HostConfig, path: string[]): unknown {
  return path.reduce<unknown>((tree, key) => (tree as Tree | undefined)?.[key], config);
}
