// Collects the walk's violations, and prints each once with the steps that led to it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const RECENT_STEPS = 8;
const EXAMPLES = 3;

export class Report {
  /** By kind, the number of marks that it befell. */
  counts = {};
  #seed;
  #dir;
  #steps = [];
  #known = new Set();

  constructor(seed, dir) {
    this.#seed = seed;
    this.#dir = dir;
  }

  get failed() {
    return this.#known.size > 0;
  }

  begin({ number, kind, chat }, { runtime, model }) {
    this.#steps.push({ number, text: `${number} ${kind} (${chat}, from ${runtime}/${model})` });
  }

  unknown(faults) {
    return faults.filter(({ kind, mark }) => !this.#known.has(`${kind} ${mark}`));
  }

  /** `request` is the one in which the faults were found, if any. */
  add(faults, request) {
    const fresh = this.unknown(faults);
    for (const { kind, mark } of fresh) this.#known.add(`${kind} ${mark}`);
    for (const [kind, found] of Map.groupBy(fresh, (fault) => fault.kind)) {
      this.counts[kind] = (this.counts[kind] ?? 0) + found.length;
      this.#print(kind, found, request);
    }
  }

  #print(kind, faults, request) {
    const { number } = this.#steps.at(-1);
    const recent = this.#steps.slice(-RECENT_STEPS).map(({ text }) => text);
    const lines = [`\nStep ${number} of seed ${this.#seed}: ${kind} (${faults.length})`];
    for (const { mark, evidence } of faults.slice(0, EXAMPLES))
      lines.push(evidence ? `${mark}: ${evidence}` : mark);
    if (request) {
      const file = join(this.#dir, `request-${number}.json`);
      writeFileSync(file, request.raw);
      lines.push(`Request of the ${request.runtime} runtime: ${file}`);
    }
    console.error([...lines, `Steps: ${recent.join("; ")}`].join("\n  "));
  }
}
