// The conversation as a model should see it: since the last reset, with summaries.
import type { NewSummary } from "../../lib/index.cjs";
import { isHostNote, keyOf } from "../openclaw/message-fields.js";
import { openModelContext } from "../openclaw/transcript.js";
import type { TranscriptTarget } from "../openclaw/transcript.js";
import { newest } from "../openclaw/versions.js";
import type { HostMessage, HostSessionManager } from "../types.js";
import { contentKeyOf, isCommand, isDisplayOnly } from "./from-host.js";

const MAX_EVENTS = 10_000;

export interface KeyedMessage {
  key: string;
  message: HostMessage;
}

/** All of it, or the newest `maxBytes`. */
export async function readStoredHistory(
  target: TranscriptTarget,
  maxBytes?: number,
): Promise<KeyedMessage[]> {
  const limits = maxBytes === undefined ? undefined : { maxBytes, maxEvents: MAX_EVENTS };
  return historyOf(await openModelContext(target, limits));
}

export function historyOf(manager: HostSessionManager): KeyedMessage[] {
  const entryIds = new Map<HostMessage, string>();
  for (const entry of manager.getEntries()) {
    if (entry.type === "message") entryIds.set(entry.message, entry.id);
  }
  return manager
    .buildSessionContext()
    .messages.filter(
      (message, at, all) => !isDisplayOnly(message) && !isAnsweredCommand(message, all[at + 1]),
    )
    .map((message) => ({
      key: keyOf(message) ?? entryIds.get(message) ?? contentKeyOf(message),
      message,
    }));
}

/** A running session never sees a command that OpenClaw answers, so a rebuilt one must not either. */
function isAnsweredCommand(message: HostMessage, next: HostMessage | undefined): boolean {
  return next?.role === "assistant" && isHostNote(next) && isCommand(message);
}

/** Has `text` stand for the messages up to the one with `throughKey`. Returns the new entry's id. */
export async function appendSummary(
  manager: HostSessionManager,
  throughKey: string,
  { text, tokensBefore }: Pick<NewSummary, "text" | "tokensBefore">,
): Promise<string | undefined> {
  const entries = manager.getBranch();
  const last = entries.findLastIndex(
    (entry) => entry.type === "message" && (keyOf(entry.message) ?? entry.id) === throughKey,
  );
  if (last < 0) return undefined;
  // The host needs an entry to keep from, and one of this kind is shown to no model.
  const firstKept =
    entries[last + 1]?.id ?? (await newest(manager, "appendCustomEntry")("copilot.summarized"));
  return newest(manager, "appendCompaction")(text, firstKept, tokensBefore);
}
