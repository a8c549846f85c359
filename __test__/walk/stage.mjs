// One step's means to act, to wait, and to record in the ledger what the user sent and was shown.
import { until } from "../rig/wait.mjs";
import { stepOf } from "./marks.mjs";

export const PATIENCE_MS = 45_000;

export class Stage {
  /** What the step learned, for a report. */
  detail;
  #world;
  #number;
  #scene;
  #asks = [];
  #turns = [];

  constructor(world, { number, chat, below }) {
    this.#world = world;
    this.#number = number;
    this.chat = world.chats[chat];
    this.effects = world.effects;
    this.runtime = world.runtime;
    this.below = below;
  }

  id(at) {
    return `${this.#number}.${at}`;
  }

  script(script) {
    this.#scene = this.#world.model.begin(this.#number, this.chat.ledger, script);
  }

  say({ padding = "", ...params } = {}) {
    const { ledger, senders } = this.chat;
    const mark = `ask-${this.id(this.#asks.length)}`;
    const sender = senders?.[this.below(senders.length)];
    // The built-in runtime joins an unanswered message to the next, under the later sender.
    ledger.record(mark, { after: [...this.#asks], sender: !this.#scene.fails && sender });
    this.#asks.push(mark);
    const text = `Take ${mark} please. ${padding}`;
    this.#turns.push(this.chat.say(text, sender ? { sender } : params));
  }

  /** Waits for the end of each message's turn. */
  async ended() {
    const ends = await Promise.all(this.#turns);
    this.detail = ends.find((end) => end?.error)?.error;
  }

  /** Also waits until the user has an answer that was written in sight of each message. */
  async answered() {
    await this.ended();
    const isAnswered = (ask) => this.#shownAnswers().some(([, seen]) => seen.includes(ask));
    await this.until("each message is answered", () => this.#asks.every(isAnswered));
  }

  async until(what, check) {
    try {
      await until(check, { timeoutMs: PATIENCE_MS, intervalMs: 5 });
    } catch (cause) {
      throw new Error(`Gave up waiting until ${what}`, { cause });
    }
  }

  async restart(signal) {
    const { gateway, chats } = this.#world;
    await gateway.stop(signal);
    this.effects.release();
    await gateway.start();
    chats.direct.watch();
  }

  /** Records the step's effects, and the answers that were shown. */
  close() {
    const { ledger } = this.chat;
    this.effects.release();
    for (const mark of this.effects.done)
      if (stepOf(mark) === this.#number) ledger.record(mark, { after: this.#asks.slice(0, 1) });
    for (const [mark, seen] of this.#shownAnswers()) ledger.record(mark, { after: seen });
  }

  #shownAnswers() {
    return [...(this.#scene?.answers ?? [])].filter(([mark]) => this.chat.shown.has(mark));
  }
}
