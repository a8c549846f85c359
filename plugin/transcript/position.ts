// The position in OpenClaw's transcript up to which a runtime session has the messages.
import type { TranscriptEvent, TranscriptTarget } from "../openclaw/transcript.js";
import { isCommand } from "./from-host.js";
import { endOf, scan } from "./scan.js";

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
  async advance(): Promise<string | undefined> {
    // A command can be skipped: if a model had answered it, that would be a separate event.
    const end = await scan(
      this.#target,
      this.#cursor,
      (event) => this.#isFromThisTurn(event) || isCommand(event.message),
    );
    this.#cursor = end ?? this.#cursor;
    return end;
  }

  /** For a session that is about to be given the whole conversation. */
  async skipToEnd(): Promise<void> {
    this.#cursor = await endOf(this.#target, this.#cursor);
  }
}
