// Side-by-side sampling.
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

/** The runtime works on for a moment after a turn, which must not be charged to the next contender. */
export const settle = () => sleep(30);

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Takes `rounds` samples of each contender in rotating order, and gives each one's median. */
export async function interleave(contenders, rounds, sample) {
  const names = Object.keys(contenders);
  const samples = mapValues(contenders, () => []);
  for (let round = 0; round < rounds; round++) {
    for (const at of names.keys()) {
      const name = names[(at + round) % names.length];
      await settle();
      samples[name].push(await sample(contenders[name]));
    }
  }
  return mapValues(samples, median);
}

/** A figure for work that was not done would be worse than none. */
export async function expectAnswer(turn, expected) {
  const answer = await turn;
  if (answer !== expected)
    throw new Error(`The turn streamed ${answer.length} characters, not ${expected.length}`);
}

/** `more` may set `higherIsBetter`. */
export function row(work, unit, { ours, ...against }, more) {
  return { work, unit, ours, against, ...more };
}

/** Each case makes its input for a scale, and returns the call to time. A ratio of 10 is linear. */
export async function* atTenTimes(cases) {
  const scales = { ours: 1, "ten times the size": 10 };
  for (const [work, prepare] of Object.entries(cases)) {
    yield row(
      work,
      "ms",
      await interleave(scales, 5, async (scale) => timed(await prepare(scale))),
    );
  }
}

export async function repeat(count, work) {
  for (let at = 0; at < count; at++) await work(at);
}

/** Starts a script of this folder. `first` is its first message; `ask` gets another. */
export async function startChild(script, settings) {
  const child = fork(new URL(script, import.meta.url), [JSON.stringify(settings ?? {})], {
    execArgv: ["--expose-gc"],
  });
  const exit = once(child, "exit");
  const next = async () =>
    (
      await Promise.race([
        once(child, "message"),
        exit.then(() => Promise.reject(new Error(`${script} ended`))),
      ])
    )[0];
  return {
    first: await next(),
    ask: (question) => (child.send(question), next()),
    close: () => (child.kill(), exit),
  };
}
