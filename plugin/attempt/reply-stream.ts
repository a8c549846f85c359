// The model's text and reasoning as they are written, for gateway clients and channel previews.
import { randomUUID } from "node:crypto";
import { bestEffort } from "./best-effort.js";
import type { BlockReplies } from "./block-replies.js";
import type { Run } from "./scope.js";
import { visibleText } from "./visible-text.js";

interface Delta {
  delta: string;
  replace?: true;
}

export class ReplyStream {
  readonly #run: Run;
  readonly #blocks?: BlockReplies;
  #itemId?: string;
  #raw = "";
  #shown = "";
  #reasoning = "";
  #isReasoning = false;

  constructor(run: Run, blocks: BlockReplies | undefined) {
    this.#run = run;
    this.#blocks = blocks;
  }

  async addReasoning({ delta, replace }: Delta): Promise<void> {
    const { attempt, emit } = this.#run;
    const text = (this.#reasoning = replace ? delta : this.#reasoning + delta);
    emit("thinking", { text, delta });
    const isRequested = attempt.reasoningLevel === "stream";
    if (!isRequested && !attempt.streamReasoningInNonStreamModes) return;
    this.#isReasoning = true;
    const optIn = isRequested ? {} : { requiresReasoningProgressOptIn: true };
    await bestEffort(() => attempt.onReasoningStream?.({ text, ...optIn }));
  }

  async addText({ delta, replace }: Delta): Promise<void> {
    this.#raw = replace ? delta : this.#raw + delta;
    await this.#show(visibleText(this.#raw, false));
  }

  /** `text` is the whole message, whatever was streamed of it. */
  async endMessage(text: string): Promise<void> {
    this.#raw = text;
    await this.#show(visibleText(text, true));
    await this.#blocks?.endMessage(text);
    this.#itemId = undefined;
    this.#raw = this.#shown = this.#reasoning = "";
  }

  async #show(text: string): Promise<void> {
    const { attempt, emit } = this.#run;
    if (this.#isReasoning) {
      this.#isReasoning = false;
      await bestEffort(() => attempt.onReasoningEnd?.());
    }
    if (text === this.#shown) return;
    if (!this.#itemId) {
      this.#itemId = randomUUID();
      await bestEffort(() => attempt.onAssistantMessageStart?.());
    }
    const update = text.startsWith(this.#shown)
      ? { text, delta: text.slice(this.#shown.length) }
      : { text, delta: "", replace: true as const };
    this.#shown = text;
    emit("assistant", { ...update, itemId: this.#itemId });
    await bestEffort(() => attempt.onPartialReply?.(update));
    await this.#blocks?.update(text, this.#raw);
  }
}
