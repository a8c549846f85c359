// OpenClaw's own memory plugin has a prompt hook, and such a hook must be given the history. So that
// this does not cost a full read on every turn, the history of recent chats is cached and extended.
import { keyOf } from "../openclaw/message-fields.js";
import type { TranscriptTarget } from "../openclaw/transcript.js";
import { readStoredHistory } from "./history.js";
import type { KeyedMessage } from "./history.js";
import { endOf, scan } from "./scan.js";

const MAX_CHATS = 32;
/** Entries expire because this load of the plugin is not told when a chat is deleted. */
const KEPT_MS = 5 * 60_000;

interface Recent {
  cursor?: string;
  messages: KeyedMessage[];
  addedBytes: number;
  expiry?: NodeJS.Timeout;
}

/** Least recently used first. */
const recentChats = new Map<string, Recent>();

export async function readRecentHistory(
  target: TranscriptTarget,
  maxBytes: number,
): Promise<KeyedMessage[]> {
  const chat = `${target.agentId}/${target.sessionId}`;
  const known = recentChats.get(chat);
  const recent = (known && (await extend(target, known, maxBytes))) ?? {
    cursor: await endOf(target, known?.cursor),
    messages: await readStoredHistory(target, maxBytes),
    addedBytes: 0,
  };
  forget(chat);
  recentChats.set(chat, { ...recent, expiry: forgetLater(chat) });
  const [oldest] = recentChats.keys();
  if (recentChats.size > MAX_CHATS) forget(oldest);
  return recent.messages;
}

function forget(chat: string): void {
  clearTimeout(recentChats.get(chat)?.expiry);
  recentChats.delete(chat);
}

function forgetLater(chat: string): NodeJS.Timeout {
  return setTimeout(forget, KEPT_MS, chat).unref();
}

async function extend(
  target: TranscriptTarget,
  known: Recent,
  maxBytes: number,
): Promise<Recent | undefined> {
  if (known.cursor === undefined) return undefined;
  const messages = [...known.messages];
  let { addedBytes } = known;
  const cursor = await scan(target, known.cursor, ({ id, message }) => {
    // A fresh read then brings the history back within its size limit.
    if (!message || (addedBytes += JSON.stringify(message).length) > maxBytes / 4) return false;
    const key = keyOf(message) ?? id;
    // A message may have arrived between the cursor and the full read that followed it.
    if (!messages.some((earlier) => earlier.key === key)) messages.push({ key, message });
    return true;
  });
  return cursor === undefined ? undefined : { cursor, messages, addedBytes };
}
