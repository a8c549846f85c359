// What one chat's user has sent and been shown, and the checks of a transcript or request against it.
// Each check returns faults, as `{ kind, mark, evidence }`.
import { idOf, kindOf, stepOf } from "./marks.mjs";

export class Ledger {
  /** By mark, oldest first. */
  #entries = new Map();

  /** `after` are marks of the same step that came earlier. `replayed: false` excuses it from requests. */
  record(mark, { after = [], replayed = true, sender } = {}) {
    if (!this.has(mark)) this.#entries.set(mark, { after, replayed, sender });
  }

  has(mark) {
    return this.#entries.has(mark);
  }

  /** The marks that were recorded before this one. */
  before(mark) {
    const marks = [...this.#entries.keys()];
    return marks.slice(0, Math.max(0, marks.indexOf(mark)));
  }

  get openCalls() {
    const isOpen = (mark) => kindOf(mark) === "call" && !this.has(`ran-${idOf(mark)}`);
    return [...this.#entries.keys()].filter(isOpen);
  }

  checkTranscript(messages) {
    const marks = messages.flatMap((message) => message.marks);
    const stored = new Set(marks);
    const missing = [...this.#entries.keys()].filter((mark) => !stored.has(mark));
    return [
      ...missing.map((mark) => fault("missing from the transcript", mark, marks)),
      ...this.#checkSequence(marks, "the transcript"),
    ];
  }

  /** `known` has the request's marks and all that its summaries stand for. `step` is still running. */
  checkRequest(messages, known, step) {
    const marks = messages.flatMap((message) => message.marks);
    const faults = this.#checkSequence(marks, "a request");
    for (const [mark, { replayed }] of this.#entries) {
      if (replayed && stepOf(mark) < step && !known.has(mark))
        faults.push(fault("missing from a request and its summaries", mark, marks));
    }
    for (const { text, marks: own } of messages) {
      for (const mark of own) {
        const sender = this.#entries.get(mark)?.sender;
        if (sender && !text.includes(sender))
          faults.push({ kind: "no sender in a request", mark, evidence: around(text, mark) });
      }
    }
    return faults;
  }

  #checkSequence(marks, place) {
    const faults = [];
    const seen = new Set();
    const present = new Set(marks);
    let step = 0;
    for (const mark of marks.filter((one) => this.has(one))) {
      const isAhead = (earlier) => present.has(earlier) && !seen.has(earlier);
      if (seen.has(mark)) faults.push(fault(`twice in ${place}`, mark, marks));
      else if (stepOf(mark) < step || this.#entries.get(mark).after.some(isAhead))
        faults.push(fault(`out of order in ${place}`, mark, marks));
      seen.add(mark);
      step = stepOf(mark);
    }
    return faults;
  }
}

function around(text, mark) {
  const end = text.indexOf(mark) + mark.length;
  return JSON.stringify(text.slice(Math.max(0, end - 200), end));
}

/** Its evidence is the summaries, and the marks around the place where this one belongs. */
function fault(kind, mark, marks) {
  const isNear = (other) => kindOf(other) === "sum" || Math.abs(stepOf(other) - stepOf(mark)) <= 3;
  return { kind, mark, evidence: marks.filter(isNear).join(" ") || "nothing of the nearby steps" };
}
