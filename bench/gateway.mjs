// One gateway with a provider for each runtime, all on the same model server.
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { provider, route } from "../__test__/rig/config.mjs";
import { startGateway } from "../__test__/rig/gateway.mjs";
import { createOpenClaw } from "../__test__/rig/openclaw.mjs";
import { WITNESS_ENV } from "../__test__/rig/witness.mjs";

export const BOTH_RUNTIMES = { ours: "copilot", "built-in": "openclaw" };
export const WITH_FLOOR = {
  ...BOTH_RUNTIMES,
  "host floor": "constant",
  "host's work": "host-work",
};

export async function startBenchGateway(server, { config = [] } = {}) {
  const openclaw = await createOpenClaw({ env: WITNESS_ENV });
  await openclaw.linkCopilot();
  const floors = join(openclaw.root, "floors");
  await cp(new URL("floor-harnesses", import.meta.url), floors, { recursive: true });
  await openclaw.link(floors);
  await openclaw.writeWorkspaceFile("note.txt", "A short note.");
  const routes = Object.values(WITH_FLOOR).flatMap((runtime) => [
    provider(`on-${runtime}`, server),
    route(`on-${runtime}/m1`, runtime),
  ]);
  await openclaw.configure(...routes, ...config);
  const gateway = await startGateway(openclaw);
  return {
    gateway,
    openChat: (runtime) => gateway.openChat({ model: `on-${runtime}/m1`, runtime }),
    [Symbol.asyncDispose]: () => gateway.stop(),
  };
}

/** Stops a turn at its first text, and resolves to the milliseconds until that text. */
export async function stopAtFirstText(chat, message) {
  const start = performance.now();
  const shown = Promise.withResolvers();
  const turn = chat.send(message, { onDelta: () => shown.resolve(performance.now() - start) });
  const ended = turn.then(({ error }) => Promise.reject(new Error(error ?? "No text came")));
  const millis = await Promise.race([shown.promise, ended]);
  await chat.abort();
  await turn;
  return millis;
}
