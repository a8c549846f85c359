// The settings that opt a model in, as a list that can be shown before it is applied.

import { parseRef } from "../routing.js";
import type { HostConfig } from "../types.js";
import type { Agent } from "./agent.js";

export interface Change {
  path: string[];
  from?: unknown;
  /** Absent to remove the setting. */
  to?: unknown;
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

export function planChanges(agent: Agent, { model, agentOnly, keepDefault }: OptIn): Change[] {
  const { config } = agent;
  const changes = [
    change(config, inForce(agent, ["models", model, "agentRuntime", "id"], agentOnly), "copilot"),
  ];
  if (!keepDefault) {
    const path = inForce(agent, ["model"], agentOnly);
    changes.push(
      change(
        config,
        typeof readSetting(config, path) === "object" ? [...path, "primary"] : path,
        model,
      ),
    );
  }
  return [...changes, ...admitModel(agent, model)].filter(({ from, to }) => from !== to);
}

/** Adds the model to the agent's allowlist, if that would refuse it. */
export function admitModel(agent: Agent, model: string): Change[] {
  const { config, rules, agentId } = agent;
  const query = {
    cfg: config,
    agentId,
    catalog: [],
    raw: model,
    defaultProvider: parseRef(model).provider,
  };
  if (!("error" in rules.resolveAllowedModelRef(query))) return [];
  const path = inForce(agent, ["modelPolicy", "allow"], false);
  // In an older config the model map is the allowlist, and OpenClaw writes it out on any save.
  const allowed = readSetting(config, path) ?? Object.keys(config.agents?.defaults?.models ?? {});
  return [change(config, path, [...(allowed as string[]), model])];
}

/** An agent's own setting overrides the default, so changing the default would do nothing. */
function inForce({ agentId, config }: Agent, keys: string[], forceOwn: boolean): string[] {
  const own = ["agents", "entries", agentId, ...keys];
  return forceOwn || readSetting(config, own) !== undefined ? own : [...DEFAULTS, ...keys];
}

function change(config: HostConfig, path: string[], to: unknown): Change {
  return { path, from: readSetting(config, path), to };
}

export function applyChanges(config: HostConfig, changes: Change[]): void {
  for (const { path, to } of changes) {
    const parent = path
      .slice(0, -1)
      .reduce((tree, key) => (tree[key] ??= {}) as Tree, config as Tree);
    if (to === undefined) delete parent[path[path.length - 1]];
    else parent[path[path.length - 1]] = to;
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
