// What each kind of step does. A step gets a `Stage`, and ends when its chat is at rest.
import { setTimeout as sleep } from "node:timers/promises";
import { gate } from "../rig/wait.mjs";
import { PIXEL } from "../rig/witness/tools.mjs";

const LONGEST_PAUSE_MS = 200;
const IMAGE = { type: "image", mimeType: "image/png", fileName: "dot.png", content: PIXEL };

async function exchange(stage, script, message) {
  stage.script(script);
  stage.say(message);
  await (script.fails ? stage.ended() : stage.answered());
}

async function beginTool(stage) {
  stage.effects.hold();
  stage.script({ rounds: [[stage.id(0)]], holds: true });
  stage.say();
  await stage.until("the tool runs", () => stage.effects.done.includes(`call-${stage.id(0)}`));
}

/** Returns the function that lets the answer end. */
async function beginStream(stage, mark, entry) {
  const rest = gate();
  stage.script({ first: { text: [`Here is ${mark} and `, rest, "the rest."] } });
  stage.say();
  await stage.until("text is shown", () => stage.chat.shown.has(mark));
  stage.chat.ledger.record(mark, { after: [`ask-${stage.id(0)}`], ...entry });
  return rest.open;
}

/** The pauses decide whether a message steers the turn, races its end, or follows it. */
async function type(stage) {
  // One mode for all: on either runtime, OpenClaw lets an explicit steer pass the message before it.
  const params = stage.below(2) ? { queueMode: "steer" } : {};
  for (let left = 1 + stage.below(2); left > 0; left--) {
    stage.say(params);
    await sleep(stage.below(LONGEST_PAUSE_MS));
  }
}

async function stop(stage) {
  await stage.chat.abort();
  await stage.ended();
}

async function heartbeat(stage, script) {
  const { witness } = stage.chat;
  stage.script(script);
  // OpenClaw skips a heartbeat while any turn is running.
  await stage.until("the heartbeat runs", async () => {
    stage.detail = await witness.call("heartbeat", { reason: "manual", intent: "manual" });
    return stage.detail.status === "ran";
  });
  if (script.silent) return;
  await stage.until("the heartbeat is delivered", async () => {
    await stage.chat.seeDeliveries();
    return stage.chat.shown.has(`said-${stage.id(0)}`);
  });
}

function rounds(stage, count) {
  const round = (_, at) =>
    Array.from({ length: 1 + stage.below(2) }, (__, call) => stage.id(at * 2 + call));
  return Array.from({ length: count }, round);
}

export const STEPS = {
  turn: (stage) => exchange(stage, {}),
  paste: (stage) =>
    exchange(stage, {}, { padding: "lorem ipsum ".repeat(500 + stage.below(1700)) }),
  tools: (stage) => exchange(stage, { rounds: rounds(stage, 1 + stage.below(2)) }),
  image: (stage) => exchange(stage, { image: true }, { attachments: [IMAGE] }),
  refusal: (stage) => exchange(stage, { rounds: rounds(stage, stage.below(2)), fails: true }),
  silentHeartbeat: (stage) => heartbeat(stage, { silent: true }),
  spokenHeartbeat: (stage) => heartbeat(stage, {}),

  // The half is not recorded: an answer that failed need not be kept.
  brokenStream: (stage) =>
    exchange(stage, {
      first: { text: `Here is half-${stage.id(0)} and`, end: "cut" },
      fails: true,
    }),

  async typeInTool(stage) {
    await beginTool(stage);
    await type(stage);
    stage.effects.release();
    await stage.answered();
  },

  async typeInStream(stage) {
    const finish = await beginStream(stage, `said-${stage.id(9)}`);
    await type(stage);
    finish();
    await stage.answered();
  },

  async stopInStream(stage) {
    // The built-in runtime stores a stopped answer, but does not replay it.
    const finish = await beginStream(stage, `half-${stage.id(0)}`, { replayed: false });
    await stop(stage);
    finish();
  },

  async stopInTool(stage) {
    await beginTool(stage);
    await stop(stage);
  },

  switchModel: ({ chat }) => chat.switchTo({ model: chat.model === "m1" ? "m2" : "m1" }),

  /** Most of a walk stays on the runtime under test. */
  switchRuntime: ({ chat, runtime, below }) =>
    chat.switchTo({ runtime: chat.runtime === runtime && below(3) === 0 ? "openclaw" : runtime }),

  async compact(stage) {
    stage.script({});
    stage.detail = (await stage.chat.send("/compact")).text;
  },

  restart: (stage) => stage.restart("SIGTERM"),
  kill: (stage) => stage.restart("SIGKILL"),

  /** OpenClaw resumes the turn by itself. */
  async killInTool(stage) {
    await stage.chat.switchTo({ runtime: stage.runtime });
    await beginTool(stage);
    await stage.restart("SIGKILL");
    await stage.answered();
  },
};
