// Answers at once. The user may ask for `ROUNDS n` of tool calls, a `BURST n` of deltas,
// `PACED n ms` deltas, a `SHORT` answer, an error with an `ECHO n` of n bytes of keys, or `READS n m`:
// n calls to OpenClaw's `read`, and then m deltas.
import { connect, createServer } from "node:net";
import { listen } from "../../__test__/rig/loopback.mjs";
import { startModel } from "../../__test__/rig/model.mjs";
import { createCertificates } from "../../__test__/rig/tls.mjs";
import { ANSWER, KEY } from "../workload.mjs";

const ONE_WAY_MS = 15;

function reply({ messages }) {
  // OpenClaw adds messages of its own around the user's, so all since the last answer are searched.
  const asked =
    messages.findLastIndex(({ role, tool_calls }) => role === "assistant" && !tool_calls) + 1;
  const current = messages.slice(asked);
  const words = JSON.stringify(current.filter(({ role }) => role === "user"));
  const [, kind, count, second] =
    /(READS|ROUNDS|BURST|PACED|SHORT|ECHO) ?(\d*) ?(\d*)/.exec(words) ?? [];
  const rounds = current.filter(({ role }) => role === "tool").length;
  if (kind === "READS" && rounds < count)
    return { toolCalls: [{ name: "read", args: { path: "note.txt" } }] };
  if (kind === "READS") return { text: Array(Number(second)).fill("a "), delayMs: 1 };
  if (kind === "ECHO")
    return { status: 400, body: { error: { message: "".padEnd(Number(count), `${KEY} `) } } };
  if (kind === "ROUNDS")
    return rounds < count ? { toolCalls: [{ name: "tool_0" }] } : `${rounds} rounds.`;
  if (kind === "BURST" || kind === "PACED")
    return { text: Array(Number(count)).fill("a "), delayMs: Number(second) };
  return kind === "SHORT" ? "Yes." : ANSWER;
}

/** Delays every byte, and the first ones by a further round trip for TCP's own handshake. */
function distantRelay(port) {
  return createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: "127.0.0.1", noDelay: true });
    const opened = performance.now() + 2 * ONE_WAY_MS;
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      const later = (act) => setTimeout(act, Math.max(0, opened - performance.now()) + ONE_WAY_MS);
      from.on("data", (bytes) => later(() => to.write(bytes)));
      from.on("close", () => later(() => to.destroy())).on("error", () => {});
    }
  });
}

const { ca, server } = await createCertificates();
const [plain, secure] = await Promise.all([
  startModel({ record: false }),
  startModel({ record: false, tls: server }),
]);
for (const model of [plain, secure]) model.respondWith(reply);
const relay = await listen(distantRelay(secure.port));
process.on("disconnect", () => process.exit());
process.send({
  baseUrl: plain.baseUrl,
  tlsUrl: secure.baseUrl,
  farUrl: `https://127.0.0.1:${relay.port}/v1`,
  ca,
});
