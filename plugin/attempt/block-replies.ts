// For channels that post an answer in pieces as it is written.
import { createBlockChunker } from "../openclaw/attempt.js";
import type { BlockChunker } from "../openclaw/attempt.js";
import type { Attempt } from "../types.js";
import { bestEffort } from "./best-effort.js";
import { replyTarget } from "./visible-text.js";

export class BlockReplies {
  readonly #attempt: Attempt;
  readonly #chunker: BlockChunker;
  #messageIndex = 0;

  /** The host gives chunk sizes only to a run whose channel streams blocks. */
  static async open(attempt: Attempt): Promise<BlockReplies | undefined> {
    if (!attempt.onBlockReply || !attempt.blockReplyChunking) return undefined;
    return new BlockReplies(attempt, await createBlockChunker(attempt.blockReplyChunking));
  }

  private constructor(attempt: Attempt, chunker: BlockChunker) {
    this.#attempt = attempt;
    this.#chunker = chunker;
  }

  /** `visible` is the whole message so far, and `raw` the same with its markup. */
  async update(visible: string, raw: string): Promise<void> {
    this.#chunker.replace(visible);
    if (this.#attempt.blockReplyBreak !== "message_end") await this.#send(raw, false);
  }

  async endMessage(raw: string): Promise<void> {
    await this.#send(raw, true);
    this.#chunker.reset();
    this.#messageIndex += 1;
    await bestEffort(() => this.#attempt.onBlockReplyFlush?.({ reason: "message_end" }));
  }

  async #send(raw: string, force: boolean): Promise<void> {
    const blocks: string[] = [];
    this.#chunker.drain({ force, emit: (text) => blocks.push(text) });
    const context = { assistantMessageIndex: this.#messageIndex };
    for (const text of blocks) {
      await bestEffort(() => this.#attempt.onBlockReply?.({ text, ...replyTarget(raw) }, context));
    }
  }
}
