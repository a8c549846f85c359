// A warm turn through a real gateway, from `chat.send` to the final event.
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { provider, route } from "../../__test__/rig/config.mjs";
import { startGateway } from "../../__test__/rig/gateway.mjs";
import { createOpenClaw } from "../../__test__/rig/openclaw.mjs";
import { interleave, repeat, row, timed } from "../measure.mjs";

const RUNTIMES = { ours: "copilot", "built-in": "openclaw", "host floor": "constant" };
const ROUNDS = 41;

async function send(chat) {
  const { text, error } = await chat.send("SHORT");
  if (error || (text && text !== "Yes.")) throw new Error(error ?? text);
}

export async function* measure({ upstream, long }) {
  const openclaw = await createOpenClaw();
  await openclaw.installCopilot();
  await cp(new URL("../constant-harness", import.meta.url), join(openclaw.root, "constant"), {
    recursive: true,
  });
  await openclaw.link(join(openclaw.root, "constant"));
  for (const runtime of Object.values(RUNTIMES))
    await openclaw.configure(
      provider(`on-${runtime}`, upstream),
      route(`on-${runtime}/m1`, runtime),
    );
  const gateway = await startGateway(openclaw);
  try {
    const chats = {};
    for (const [name, runtime] of Object.entries(RUNTIMES))
      chats[name] = await gateway.openChat({ model: `on-${runtime}/m1`, runtime });
    const grow = (turns) =>
      Promise.all(Object.values(chats).map((chat) => repeat(turns, () => send(chat))));
    async function* compare(work) {
      const times = await interleave(chats, ROUNDS, (chat) => timed(() => send(chat)));
      const floor = times["host floor"];
      yield row(work, "ms", times);
      yield row("Same, above the host's floor", "ms", {
        ours: times.ours - floor,
        "built-in": times["built-in"] - floor,
      });
    }
    await grow(10);
    yield* compare("Warm turn through a gateway");
    if (!long) return;
    await grow(500 - 10 - ROUNDS);
    yield* compare("Warm turn through a gateway, 1,000-message chat");
  } finally {
    await gateway.stop();
  }
}
