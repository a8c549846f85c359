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
  const known = getPluginRuntimeGatewayRequestScope()?.pluginRegistry?.plugins;
  // Without the list of plugins nothing can be admitted, so the queue is left for a later turn.
  if (
    !known ||
    !getSessionEntry({ ...chat, hydrateSkillPromptRefs: false })?.pluginNextTurnInjections
  )
    return [];
  const mayInject = (pluginId: string): boolean =>
    known.some(({ id, status }) => id === pluginId && status === "loaded") &&
    config.plugins?.entries?.[pluginId]?.hooks?.allowPromptInjection !== false;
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
    .flatMap(([pluginId, queue]) => (mayInject(pluginId) ? queue : []))
    .filter(({ createdAt, ttlMs = Infinity }) => Date.now() - createdAt <= ttlMs)
    .toSorted((one, other) => one.createdAt - other.createdAt);
}
