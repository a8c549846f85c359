// OpenClaw's own memory plugin has a prompt hook, and such a hook must be given the history. So that
// this does not cost a full read on every turn, recent chats keep theirs and add what is new.
import type { TranscriptTarget } from "openclaw/plugin-sdk/session-transcript-runtime";
import { keyOf } from "./from-host.js";
import { readStoredHistory } from "./history.js";
import type { KeyedMessage } from "./history.js";
import { endOf, scan } from "./scan.js";

const MAX_CHATS = 32;
/** A fresh read then brings the history back within its size limit. */
const MAX_ADDED_MESSAGES = 200;

interface Recent {
  cursor?: string;
  messages: KeyedMessage[];
  added: number;
}

/** Least recently used first. */
const recentChats = new Map<string, Recent>();

export async function readRecentHistory(
  target: TranscriptTarget,
  maxBytes: number,
): Promise<KeyedMessage[]> {
  const chat = `${target.agentId}/${target.sessionId}`;
  const known = recentChats.get(chat);
  const recent = (known && (await extend(target, known))) ?? {
    cursor: await endOf(target, known?.cursor),
    messages: await readStoredHistory(target, maxBytes),
    added: 0,
  };
  recentChats.delete(chat);
  recentChats.set(chat, recent);
  const [oldest] = recentChats.keys();
  if (recentChats.size > MAX_CHATS) recentChats.delete(oldest);
  return recent.messages;
}

async function extend(target: TranscriptTarget, known: Recent): Promise<Recent | undefined> {
  if (known.cursor === undefined) return undefined;
  const messages = [...known.messages];
  let { added } = known;
  const cursor = await scan(target, known.cursor, ({ id, message }) => {
    if (!message || (added += 1) > MAX_ADDED_MESSAGES) return false;
    const key = keyOf(message) ?? id;
    // A message may have arrived between the cursor and the full read that followed it.
    if (!messages.some((earlier) => earlier.key === key)) messages.push({ key, message });
    return true;
  });
  return cursor === undefined ? undefined : { cursor, messages, added };
}
