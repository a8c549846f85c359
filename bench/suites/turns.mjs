// Turns other than the plain warm one.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { startContenders } from "../contenders/index.mjs";
import {
  expectAnswer,
  interleave,
  mapValues,
  median,
  repeat,
  row,
  startChild,
  timed,
} from "../measure.mjs";
import { ANSWER, PROMPT } from "../workload.mjs";

export async function* measure({ upstream }) {
  yield await toolRounds(upstream);
  yield await cold(upstream);
  yield await burst(upstream);
  yield* concurrent(upstream);
}

async function toolRounds({ farUrl }) {
  await using contenders = await startContenders(["ours", "baseline"], farUrl);
  const chats = mapValues(contenders, (contender) => contender.openChat());
  for (const chat of Object.values(chats)) await expectAnswer(chat.turn("ROUNDS 5"), "5 rounds.");
  return row(
    "Five tool rounds, TLS, 30 ms round trip",
    "ms",
    await interleave(chats, 9, (chat) =>
      timed(() => expectAnswer(chat.turn("ROUNDS 5"), "5 rounds.")),
    ),
  );
}

async function cold({ baseUrl }) {
  const times = await interleave({ ours: "ours", baseline: "baseline" }, 9, async (name) => {
    const child = await startChild("processes/cold.mjs", { name, baseUrl });
    await child.close();
    return child.first;
  });
  return row("Cold: import, spawn, first turn", "ms", times);
}

/** In bursts of 2,500, below the size at which the runtime repeats events. */
async function burst({ baseUrl }) {
  await using contenders = await startContenders(["ours", "floor"], baseUrl);
  const { ours, floor } = await interleave(contenders, 5, async (contender) => {
    const chat = contender.openChat();
    await chat.turn("SHORT");
    const before = process.threadCpuUsage();
    await repeat(4, () => expectAnswer(chat.turn("BURST 2500"), "a ".repeat(2500)));
    const { user, system } = process.threadCpuUsage(before);
    return (user + system) / 1000;
  });
  return row("JS-thread CPU, 10,000 burst deltas", "ms", { ours, "official SDK": floor });
}

async function* concurrent({ baseUrl }) {
  const [sessions, turns] = [50, 4];
  await using contenders = await startContenders(["ours", "baseline", "floor"], baseUrl);
  const groups = mapValues(contenders, (contender) => ({
    chats: Array.from({ length: sessions }, contender.openChat),
    delays: [],
  }));
  for (const { chats } of Object.values(groups))
    await Promise.all(chats.map((chat) => chat.turn(PROMPT)));
  const rates = await interleave(groups, 3, async ({ chats, delays }) => {
    const loop = monitorEventLoopDelay({ resolution: 1 });
    loop.enable();
    const elapsed = await timed(() =>
      Promise.all(
        chats.map((chat) => repeat(turns, () => expectAnswer(chat.turn(PROMPT), ANSWER))),
      ),
    );
    loop.disable();
    delays.push(loop.percentile(99) / 1e6);
    return (sessions * turns * 1000) / elapsed;
  });
  yield row("50 concurrent sessions", "turns/s", rates, { higherIsBetter: true });
  yield row(
    "Event-loop delay p99, same",
    "ms",
    mapValues(groups, ({ delays }) => median(delays)),
  );
}
