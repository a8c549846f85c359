// Reads the events of a transcript that follow a cursor: after a warm turn, only a few.
import { readSessionTranscriptRawDelta } from "../openclaw/transcript.js";
import type { TranscriptEvent, TranscriptTarget } from "../openclaw/transcript.js";
import { isDisplayOnly } from "./from-host.js";

const PAGE = { maxEvents: 1000, maxBytes: 64 * 1024 * 1024 };

/** Any other event, such as a reset, a summary or a change of branch, changes the conversation. */
const BOOKKEEPING = new Set([
  "session",
  "session_info",
  "custom",
  "label",
  "model_change",
  "thinking_level_change",
]);

/**
 * Calls `accept` with each event that matters to a model. Returns the cursor of the end, or `undefined`
 * if it refused one or the transcript was rewritten.
 */
export async function scan(
  target: TranscriptTarget,
  from: string | undefined,
  accept: (event: TranscriptEvent) => boolean,
): Promise<string | undefined> {
  for (let cursor = from; ;) {
    const page = await readSessionTranscriptRawDelta({ ...target, ...PAGE, cursor });
    if (page.kind !== "page") return undefined;
    if (!page.events.every(({ event }) => isInert(event) || accept(event))) return undefined;
    if (!page.hasMore) return page.cursor;
    // One event is larger than a page.
    if (page.events.length === 0) return undefined;
    cursor = page.cursor;
  }
}

/** The cursor of the end. An earlier cursor saves reading from the start, if it is still valid. */
export async function endOf(target: TranscriptTarget, from?: string): Promise<string | undefined> {
  const end = await scan(target, from, () => true);
  return end ?? (from === undefined ? undefined : endOf(target));
}

function isInert({ type, message }: TranscriptEvent): boolean {
  return BOOKKEEPING.has(type) || (message !== undefined && isDisplayOnly(message));
}
