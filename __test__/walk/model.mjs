// Plays the model. It knows only what a request tells it, and has each request checked.
import { textOf } from "../rig/request.mjs";
import { isSummary } from "../soak/summary.mjs";
import { HEARTBEAT_PROMPT, WINDOWS } from "./host.mjs";
import { idOf, kindOf, marksIn, stepOf } from "./marks.mjs";

const FLUSH_PROMPT = "Pre-compaction memory flush";
const REFUSAL = { status: 400, body: { error: { message: "The provider refuses this." } } };

export class Model {
  counts = { requests: 0, summaries: 0, flushes: 0, errands: 0 };
  /** By a summary's mark, the marks that it stands for. */
  #summaries = new Map();
  #ledgers = new Set();
  #effects;
  #report;
  #scene;

  constructor(effects, report) {
    this.#effects = effects;
    this.#report = report;
  }

  /**
   * Scripts a step of the chat that `ledger` follows. `script` has:
   *
   *   rounds  lists of effects to run in answer to the first message
   *   holds   whether the effects wait to be released
   *   first   the first reply after the rounds, in place of an answer
   *   fails   whether to refuse in place of answering
   *   image   whether the message has one
   *
   * The scene's `answers` gets each answer's mark, with the step's marks that its request held.
   */
  begin(step, ledger, script) {
    this.#ledgers.add(ledger);
    this.#scene = { rounds: [], ...script, step, ledger, answers: new Map() };
    return this.#scene;
  }

  respond(request) {
    this.counts.requests++;
    const tokens = tokensOf(request);
    const window = WINDOWS[request.body.model];
    if (tokens > window) {
      const message = `prompt is too long: ${tokens} tokens > ${window} maximum`;
      return { status: 400, body: { error: { message } } };
    }
    const usage = { prompt_tokens: tokens, completion_tokens: 10, total_tokens: tokens + 10 };
    return { ...this.#reply(request), usage };
  }

  #reply(request) {
    const messages = request.messages.map((message) => {
      const text = textOf(message);
      return { text, marks: marksIn(text + JSON.stringify(message.tool_calls ?? "")) };
    });
    const marks = messages.flatMap((message) => message.marks);
    const known = new Set(marks.flatMap((mark) => [mark, ...(this.#summaries.get(mark) ?? [])]));
    if (isSummary(request)) return this.#summarize(known);
    // The host's own errands, such as a title, are no turns.
    if (request.toolNames.length === 0) return { text: `Errand ${++this.counts.errands}.` };

    if (isFlush(request)) return this.#flush(request, messages, known);

    const { step, ledger } = this.#scene;
    const excused = new Set([...known, ...cutByBuiltIn(request, marks, ledger)]);
    this.#report(ledger.checkRequest(messages, excused, step), request);
    return this.#answer(request, known);
  }

  /** A flush can run in the background, when later steps of either chat have begun. */
  #flush(request, messages, known) {
    this.counts.flushes++;
    const told = [...known].filter((mark) => kindOf(mark) !== "sum");
    const ledger = [...this.#ledgers].find((one) => told.some((mark) => one.has(mark)));
    if (ledger) {
      // The host's flush leaves out a call that has no result.
      const excused = new Set([...known, ...ledger.openCalls]);
      this.#report(ledger.checkRequest(messages, excused, Math.max(...told.map(stepOf))), request);
    } else {
      this.#report([{ kind: "a flush sees nothing", mark: `step ${this.#scene.step}` }], request);
    }
    return { text: "NO_REPLY" };
  }

  #summarize(known) {
    const mark = `sum-${this.#scene.step}.${this.counts.summaries++}`;
    this.#summaries.set(mark, known);
    return { text: `They talked, as ${mark} tells.` };
  }

  #answer(request, known) {
    const scene = this.#scene;
    const { step, ledger } = scene;
    const own = [...known].filter((mark) => stepOf(mark) === step && kindOf(mark) !== "sum");
    for (const mark of own.filter((one) => kindOf(one) === "ran")) {
      ledger.record(`call-${idOf(mark)}`, { after: [`ask-${step}.0`] });
      ledger.record(mark, { after: [`call-${idOf(mark)}`] });
    }
    if (scene.image && !request.raw.includes("data:image/"))
      this.#report([{ kind: "no image in its request", mark: `ask-${step}.0` }], request);

    // An effect is repeated whenever its call cannot be seen.
    const due = scene.rounds
      .map((round) => round.filter((id) => !known.has(`call-${id}`)))
      .find((round) => round.length > 0);
    if (due) {
      const call = (id) => ({ name: "exec", args: { command: this.#effects.command(id, scene) } });
      return { toolCalls: due.map(call) };
    }

    const { first } = scene;
    scene.first = undefined;
    if (first) return first;
    if (scene.fails) return REFUSAL;
    if (scene.silent) return { text: "NO_REPLY" };
    const mark = `said-${step}.${scene.answers.size}`;
    scene.answers.set(mark, own);
    return { text: ["Here is ", `${mark} for you.`] };
  }
}

const tokensOf = (request) => Math.ceil(request.raw.length / 4);

/** The built-in runtime can leave the oldest marks out of a request that fills much of its window. */
function cutByBuiltIn(request, marks, ledger) {
  const isLong = tokensOf(request) > WINDOWS[request.body.model] / 2;
  if (request.runtime !== "openclaw" || !isLong) return [];
  return ledger.before(marks.find((mark) => ledger.has(mark)));
}

/** An earlier flush may still be in the history, so the newest prompt decides. */
function isFlush({ userMessages }) {
  const isPrompt = (text) =>
    text.includes(FLUSH_PROMPT) || text.includes(HEARTBEAT_PROMPT) || marksIn(text).length > 0;
  return userMessages.findLast(isPrompt)?.includes(FLUSH_PROMPT);
}
