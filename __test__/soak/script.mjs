// What each turn of the soak does, as a function of the seed.
import { createHash } from "node:crypto";

export function seededRandom(...seed) {
  let draws = 0;
  return () => createHash("sha256").update(`${seed}:${draws++}`).digest().readUInt32BE() / 2 ** 32;
}

export function scriptTurn(seed, chat, number) {
  const random = seededRandom(seed, chat, number);
  // The runtime repeats events in bursts of this size.
  const chunks = random() < 0.004 ? 15_000 : Math.ceil(random() * 30);
  return {
    name: `${chat}.${number}`,
    number,
    chunks,
    tools: random() < 0.4 ? Math.ceil(random() * 3) : 0,
    pauseMs: random() < 0.3 ? random() * 2000 : 0,
    // Without this the chats would only grow, and memory with them, leak or no leak.
    resets: random() < 0.1,
    cutsStream: random() < 0.04,
    abortAfterMs: random() < 0.05 ? Math.floor(random() * 800) : undefined,
  };
}

export function scriptSteadyTurn(seed, chat, number) {
  const chunks = Math.ceil(seededRandom(seed, chat, number)() * 30);
  return { name: `${chat}.${number}`, number, chunks, tools: 0, pauseMs: 0 };
}
