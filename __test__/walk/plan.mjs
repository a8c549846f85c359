// The walk's steps, as a function of the seed.
import { seededRandom } from "../soak/script.mjs";

const WEIGHTS = {
  turn: 28,
  paste: 12,
  tools: 12,
  image: 4,
  typeInTool: 5,
  typeInStream: 3,
  stopInStream: 4,
  stopInTool: 3,
  refusal: 4,
  brokenStream: 1,
  silentHeartbeat: 3,
  spokenHeartbeat: 1,
  switchModel: 6,
  switchRuntime: 4,
  compact: 1,
};
const DECK = Object.entries(WEIGHTS).flatMap(([kind, weight]) => Array(weight).fill(kind));
const IN_GROUP_TOO = ["turn", "paste", "tools", "refusal", "switchModel", "switchRuntime"];

/** Each costs a gateway start. Any walk has the first two. */
const OUTAGES = ["killInTool", "restart", "kill"];
const STEPS_PER_OUTAGE = 167;

export function planWalk(seed, length) {
  const steps = Array.from({ length }, (_, at) => {
    const random = seededRandom(seed, "step", at);
    const below = (limit) => Math.floor(random() * limit);
    const kind = DECK[below(DECK.length)];
    const chat = IN_GROUP_TOO.includes(kind) && random() < 0.35 ? "group" : "direct";
    return { number: at + 1, kind, chat, below };
  });

  const outages = Math.max(2, Math.round(length / STEPS_PER_OUTAGE));
  const random = seededRandom(seed, "outages");
  for (let at = 0; at < outages; at++) {
    const step = steps[Math.floor(((at + 0.2 + random() * 0.6) * length) / outages)];
    Object.assign(step, { kind: OUTAGES[at % OUTAGES.length], chat: "direct" });
  }
  return steps;
}
