/** Keeps turns and resets in the order of their calls. A reset commits on this thread, and a turn starts on the core's. */
export class CallOrder {
  #last: Promise<unknown> = Promise.resolve();
  #unfinished = 0;

  /** Starts `call` after the steps so far, and at once if there are none. */
  after<T>(call: () => Promise<T>): Promise<T> {
    return this.#unfinished === 0 ? call() : this.#last.then(call);
  }

  /** Later calls wait until `work` has ended. */
  step<T>(work: () => Promise<T>): Promise<T> {
    this.#unfinished += 1;
    const done = this.#last.then(work);
    this.#last = done.catch(() => {}).then(() => (this.#unfinished -= 1));
    return done;
  }
}
