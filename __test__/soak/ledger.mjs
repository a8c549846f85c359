// Plays the model and the caller of the soak's turns, and notes every broken promise.
// Each message carries a mark such as [ask 3.7], so a request shows exactly what the model was told.
import { setTimeout as sleep } from "node:timers/promises";
import { isSummary } from "./summary.mjs";

const MARK = /\[(?:ask|said|ran) (\d+)\.(\d+)[\d.]*]/g;
/** A kill or a freeze may honestly end a turn in these ways. */
const FAIR_FAILURES = ["COPILOT_ABORTED", "COPILOT_RUNTIME_LOST", "COPILOT_RUNTIME_FAILED"];

export class Ledger {
  counts = {
    lost: 0,
    repeated: 0,
    ranTwice: 0,
    crossed: 0,
    hang: 0,
    unfairFailure: 0,
    leftover: 0,
    secret: 0,
    growth: 0,
  };
  examples = [];
  #secrets;
  /** By chat: the marks that the model must be told from now on, and the running turn. */
  #chats = new Map();

  constructor(secrets) {
    this.#secrets = secrets;
  }

  violate(kind, detail) {
    if (this.counts[kind]++ < 5) this.examples.push(`${kind}: ${detail}`);
  }

  checkForSecrets(text) {
    if (this.#secrets.some((secret) => text.includes(secret))) this.violate("secret", text);
  }

  open(id, script) {
    if (script.resets || !this.#chats.has(id))
      this.#chats.set(id, { acknowledged: [], firstTurn: script.number });
    const chat = Object.assign(this.#chats.get(id), { script, mayCut: script.cutsStream });
    const ran = [];
    let shown = "";
    const execute = async (_, { call }) => {
      const mark = `[ran ${call}]`;
      if (ran.includes(mark)) this.violate("ranTwice", mark);
      ran.push(mark);
      await sleep(5);
      return mark;
    };
    const onEvent = ({ type, delta, replace }) => {
      // The script says the same on every try, so shown text never needs taking back.
      if (replace) this.violate("repeated", `text of ${script.name}`);
      if (type === "text") shown += delta;
    };
    const close = (outcome) => {
      if (outcome.code === "HANG") return this.violate("hang", script.name);
      this.checkForSecrets(outcome.message ?? "");
      const result = outcome.code ? outcome.partial : outcome;
      if (result) chat.acknowledged.push(`[ask ${script.name}]`, ...ran);
      if ((result?.toolsStarted ?? 0) < ran.length)
        this.violate("ranTwice", `${script.name} hides a tool that ran`);
      if (!outcome.code) {
        chat.acknowledged.push(`[said ${script.name}]`);
        if (shown !== answerOf(script).join("") || outcome.text !== shown)
          this.violate("repeated", `answer of ${script.name}`);
      } else if (!FAIR_FAILURES.includes(outcome.code)) {
        this.violate("unfairFailure", `${script.name}: ${outcome.message}`);
      }
    };
    const signal =
      script.abortAfterMs === undefined ? undefined : AbortSignal.timeout(script.abortAfterMs);
    return {
      close,
      request: {
        prompt: `[ask ${script.name}]`,
        tools: [{ name: "work", execute }],
        onEvent,
        signal,
      },
    };
  }

  answer(request) {
    const marks = [...request.text.matchAll(MARK)];
    // A summary keeps every mark, so that what it replaces still counts as told.
    if (isSummary(request)) return `Summary: ${marks.map(([mark]) => mark).join(" ")}`;
    const [asked, id] = marks.findLast(([mark]) => mark.startsWith("[ask"));
    const chat = this.#chats.get(Number(id));
    const { script } = chat;
    // An aborted turn's request can arrive after the next has begun.
    if (asked !== `[ask ${script.name}]`) return { end: "cut" };

    const told = new Set(marks.map(([mark]) => mark));
    if (marks.some(([, owner, number]) => owner !== id || number < chat.firstTurn))
      this.violate("crossed", script.name);
    if (told.size < marks.length) this.violate("repeated", `history of ${script.name}`);
    for (const mark of chat.acknowledged)
      if (!told.has(mark)) this.violate("lost", `${mark} at ${script.name}`);

    // A call that a fault left without its result is not made again.
    const calls = JSON.stringify(request.messages.flatMap((message) => message.tool_calls ?? []));
    const called = told.has(`[ran ${script.name}.0]`) || calls.includes(`"${script.name}.0\\"`);
    if (script.tools > 0 && !called) {
      return {
        toolCalls: Array.from({ length: script.tools }, (_, at) => ({
          name: "work",
          args: { call: `${script.name}.${at}` },
        })),
      };
    }
    const cuts = chat.mayCut;
    chat.mayCut = false;
    return cuts ? { text: answerOf(script).slice(0, -1), end: "cut" } : { text: answerOf(script) };
  }
}

const answerOf = ({ name, chunks }) => [
  ...Array.from({ length: chunks }, (_, at) => "abcdefg "[at % 8]),
  `[said ${name}]`,
];
