// The walk's real effects: shell commands that each add a line to one file.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export class Effects {
  #dir;

  constructor(dir) {
    this.#dir = dir;
    mkdirSync(dir);
    writeFileSync(join(dir, "done"), "");
  }

  /** Its text has the call's mark, and only its output has the result's. */
  command(id, { holds }) {
    const wait = holds ? "while [ -e held ]; do sleep 0.02; done; " : "";
    return `cd '${this.#dir}'; echo call-${id} >> done; ${wait}printf 'ran-%s' ${id}`;
  }

  hold() {
    writeFileSync(join(this.#dir, "held"), "");
  }

  release() {
    rmSync(join(this.#dir, "held"), { force: true });
  }

  /** A call's mark for each time that it ran. */
  get done() {
    return readFileSync(join(this.#dir, "done"), "utf8").split("\n").filter(Boolean);
  }

  check() {
    const seen = new Set();
    return this.done
      .filter((mark) => seen.has(mark) || !seen.add(mark))
      .map((mark) => ({ kind: "effect happened twice", mark }));
  }
}
