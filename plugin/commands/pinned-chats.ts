// Chats that keep this runtime, or a model that needs it, whatever the config says.
import { applyModelOverrideToSessionEntry } from "openclaw/plugin-sdk/model-session-runtime";
import {
  listSessionEntries,
  patchSessionEntry,
  resolveStorePath,
} from "openclaw/plugin-sdk/session-store-runtime";
import type { Agent } from "./agent.js";
import { isOurs } from "./undo-changes.js";
import type { NeedsUs } from "./undo-changes.js";

type Entry = ReturnType<typeof listSessionEntries>[number]["entry"];

export interface PinnedChat {
  agentId: string;
  storePath: string;
  sessionKey: string;
}

export function findPinnedChats({ agentId, config }: Agent, needsUs: NeedsUs): PinnedChat[] {
  const store = { agentId, storePath: resolveStorePath(config.session?.store, { agentId }) };
  const isPinned = (entry: Entry): boolean =>
    isOurs(entry.agentRuntimeOverride) ||
    isOurs(entry.agentHarnessId) ||
    hasNeedyModel(entry, needsUs);
  return listSessionEntries({ ...store, readOnly: true })
    .filter(({ entry }) => isPinned(entry))
    .map(({ sessionKey }) => ({ ...store, sessionKey }));
}

/** The chat keeps a model of its own if the built-in runtime can serve it. */
export async function unpin(chat: PinnedChat, needsUs: NeedsUs): Promise<void> {
  await patchSessionEntry({
    ...chat,
    replaceEntry: true,
    preserveActivity: true,
    update(stored) {
      const entry = { ...stored };
      if (isOurs(entry.agentRuntimeOverride)) delete entry.agentRuntimeOverride;
      if (isOurs(entry.agentHarnessId)) delete entry.agentHarnessId;
      if (hasNeedyModel(entry, needsUs)) {
        applyModelOverrideToSessionEntry({
          entry,
          selection: { provider: "", model: "", isDefault: true },
        });
      }
      return entry;
    },
  });
}

/** A locked chat belongs to another harness, which chooses its model. */
function hasNeedyModel(entry: Entry, needsUs: NeedsUs): boolean {
  const { providerOverride, modelOverride, modelSelectionLocked } = entry;
  if (modelSelectionLocked) return false;
  return modelOverride !== undefined && needsUs(`${providerOverride}/${modelOverride}`);
}
