// The conversation as a model should see it: since the last reset, with summaries.
import { keyOf } from "../openclaw/message-fields.js";
import { openModelContext } from "../openclaw/transcript.js";
import type { TranscriptTarget } from "../openclaw/transcript.js";
import type { HostMessage, HostSessionManager } from "../types.js";
import { contentKeyOf, isDisplayOnly } from "./from-host.js";

const MAX_EVENTS = 10_000;

export interface KeyedMessage {
  key: string;
  message: HostMessage;
}

export async function readStoredHistory(
  target: TranscriptTarget,
  maxBytes: number,
): Promise<KeyedMessage[]> {
  const limits = { maxBytes, maxEvents: MAX_EVENTS };
  return historyOf(await openModelContext(target, limits));
}

export function historyOf(manager: HostSessionManager): KeyedMessage[] {
  const entryIds = new Map<HostMessage, string>();
  for (const entry of manager.getEntries()) {
    if (entry.type === "message") entryIds.set(entry.message, entry.id);
  }
  return manager
    .buildSessionContext()
    .messages.filter((message) => !isDisplayOnly(message))
    .map((message) => ({
      key: keyOf(message) ?? entryIds.get(message) ?? contentKeyOf(message),
      message,
    }));
}
