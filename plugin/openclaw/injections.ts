// The context that plugins have queued for a chat's next turn. The host does not export its own drain.
import { getPluginRuntimeGatewayRequestScope } from "openclaw/plugin-sdk/plugin-runtime";
import { getSessionEntry, patchSessionEntry } from "openclaw/plugin-sdk/session-store-runtime";
import type { HostConfig } from "../types.js";

type Entry = NonNullable<ReturnType<typeof getSessionEntry>>;

export type Injection = NonNullable<Entry["pluginNextTurnInjections"]>[string][number];

/** Empties the queue, and returns what is still valid in it, oldest first. */
export async function takeInjections(
  config: HostConfig,
  chat: { agentId: string; sessionKey: string; storePath?: string },
): Promise<Injection[]> {
  if (!getSessionEntry({ ...chat, hydrateSkillPromptRefs: false })?.pluginNextTurnInjections)
    return [];
  let queues: NonNullable<Entry["pluginNextTurnInjections"]> = {};
  await patchSessionEntry({
    ...chat,
    replaceEntry: true,
    update({ pluginNextTurnInjections = {}, ...rest }) {
      queues = pluginNextTurnInjections;
      return rest;
    },
  });
  return Object.entries(queues)
    .flatMap(([pluginId, queue]) => (mayInject(config, pluginId) ? queue : []))
    .filter(({ createdAt, ttlMs = Infinity }) => Date.now() - createdAt <= ttlMs)
    .toSorted((one, other) => one.createdAt - other.createdAt);
}

function mayInject({ plugins }: HostConfig, pluginId: string): boolean {
  const known = getPluginRuntimeGatewayRequestScope()?.pluginRegistry?.plugins ?? [];
  const isLoaded = known.some(({ id, status }) => id === pluginId && status === "loaded");
  return isLoaded && plugins?.entries?.[pluginId]?.hooks?.allowPromptInjection !== false;
}
