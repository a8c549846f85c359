// Turns through a real gateway, from `chat.send` to the final event.
import { startBenchGateway, WITH_FLOOR } from "../gateway.mjs";
import { interleave, repeat, row, settle, timed } from "../measure.mjs";

const ROUNDS = 41;
const CHATS = 12;

async function send(chat, message = "SHORT", answer = /^Yes\.$/) {
  const turn = await chat.send(message);
  if (turn.error || !(chat.runtime === "constant" || answer.test(turn.text)))
    throw new Error(`${chat.runtime}: ${JSON.stringify(turn)}`);
}

export async function* measure({ upstream, long }) {
  await using bench = await startBenchGateway(upstream);
  const chats = {};
  for (const [name, runtime] of Object.entries(WITH_FLOOR)) {
    chats[name] = [];
    await repeat(CHATS + 1, async () => chats[name].push(await bench.openChat(runtime)));
    for (const chat of chats[name]) chat.runtime = runtime;
  }
  const compare = async (work, rounds, act) =>
    row(work, "ms", await interleave(chats, rounds, (own) => timed(() => act(own))));
  const grow = (turns) =>
    Promise.all(Object.values(chats).map(([chat]) => repeat(turns, () => send(chat).then(settle))));
  const busy = ([, ...dozen]) =>
    Promise.all(dozen.map((chat) => send(chat, "READS 2 100", /^(a ){99}a/)));

  await grow(10);
  yield await compare("Warm turn through a gateway", ROUNDS, ([chat]) => send(chat));
  for (const own of Object.values(chats)) await busy(own);
  yield await compare("Five tool rounds", 11, ([, chat]) => send(chat, "READS 5 1", /^a/));
  yield await compare("A dozen chats at once, two tool rounds and 100 deltas each", 5, busy);
  if (!long) return;
  await grow(500 - 10 - ROUNDS);
  yield await compare("Warm turn, 1,000-message chat", ROUNDS, ([chat]) => send(chat));
}
