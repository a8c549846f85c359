// How far into OpenClaw's transcript a runtime session has seen. A warm turn reads only the few
// events past that point, however long the chat is.
import { readSessionTranscriptRawDelta } from "openclaw/plugin-sdk/session-transcript-runtime";
import type {
  TranscriptEvent,
  TranscriptTarget,
} from "openclaw/plugin-sdk/session-transcript-runtime";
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

export class Position {
  readonly #target: TranscriptTarget;
  readonly #isFromThisTurn: (event: TranscriptEvent) => boolean;
  #cursor?: string;

  constructor(target: TranscriptTarget, isFromThisTurn: (event: TranscriptEvent) => boolean) {
    this.#target = target;
    this.#isFromThisTurn = isFromThisTurn;
  }

  /** Whether a session that has seen up to `cursor` has missed nothing. */
  async resumeFrom(cursor: string): Promise<boolean> {
    this.#cursor = cursor;
    return (await this.advance()) !== undefined;
  }

  /** The cursor of the end, or `undefined` if the session has missed something on the way. */
  advance(): Promise<string | undefined> {
    return this.#scan((event) => {
      if (BOOKKEEPING.has(event.type) || this.#isFromThisTurn(event)) return true;
      return event.message !== undefined && isDisplayOnly(event.message);
    });
  }

  /** For a session that is about to be given the whole conversation. */
  async skipToEnd(): Promise<void> {
    if (await this.#scan(() => true)) return;
    // A rewritten transcript refuses its old cursors.
    this.#cursor = undefined;
    await this.#scan(() => true);
  }

  async #scan(isSeen: (event: TranscriptEvent) => boolean): Promise<string | undefined> {
    for (;;) {
      const cursor = this.#cursor;
      const page = await readSessionTranscriptRawDelta({ ...this.#target, ...PAGE, cursor });
      if (page.kind !== "page" || !page.events.every(({ event }) => isSeen(event)))
        return undefined;
      this.#cursor = page.cursor;
      if (!page.hasMore) return page.cursor;
      if (page.events.length === 0) return undefined;
    }
  }
}
