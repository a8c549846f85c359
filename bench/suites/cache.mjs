// The prompt bytes that a provider's cache could not serve, over a chat with stops, errors, steers and heartbeats.
import { startModel } from "../../__test__/rig/model.mjs";
import { gate, until } from "../../__test__/rig/wait.mjs";
import { WITNESS_CONFIG, witnessOn } from "../../__test__/rig/witness.mjs";
import { BOTH_RUNTIMES, startBenchGateway, stopAtFirstText } from "../gateway.mjs";
import { repeat, row } from "../measure.mjs";
import { ANSWER, prose } from "../workload.mjs";

const READ = { toolCalls: [{ name: "read", args: { path: "note.txt" } }] };
const HEARTBEATS = { agents: { defaults: { heartbeat: { every: "24h", target: "none" } } } };

/** A provider renders the values, so the order of JSON keys does not count. */
const sortKeys = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).toSorted()) : value;

function uncachedBytes(requests) {
  const prompts = requests.map(({ body }) =>
    Buffer.from(JSON.stringify([body.tools, body.messages], sortKeys)),
  );
  const missed = prompts.map((prompt, at) => {
    const common = (earlier) => {
      const differs = prompt.findIndex((byte, n) => byte !== earlier[n]);
      return differs < 0 ? prompt.length : differs;
    };
    return prompt.length - Math.max(0, ...prompts.slice(0, at).map(common));
  });
  return missed.reduce((sum, bytes) => sum + bytes);
}

async function live(chat, model, witness) {
  const { sessionKey } = chat;
  const disturbances = [
    () => {
      model.enqueue({ text: "Half of it", end: "stall" });
      return stopAtFirstText(chat, "Stop this one");
    },
    () => {
      model.enqueue({ status: 400, body: { error: { message: "Scripted refusal" } } });
      return chat.send("Fail this one");
    },
    async () => {
      const [steered, before] = [gate(), model.requests.length];
      model.enqueue({ text: ["Looking.", steered], ...READ });
      const turn = chat.send("Steer this one");
      await until(() => model.requests.length > before);
      await chat.start("And this too", { queueMode: "steer" }).accepted;
      steered.open();
      await turn;
    },
    async () => {
      model.enqueue("NO_REPLY");
      const beat = () => witness.call("heartbeat", { reason: "manual", sessionKey });
      await until(async () => (await beat()).status === "ran");
    },
  ];
  await repeat(40, async (n) => {
    if (n % 3 === 0) model.enqueue(READ);
    await chat.send(`${n}: ${prose(300, n)}`);
    if (n % 5 === 3) await disturbances[Math.floor(n / 5) % 4]();
  });
}

export async function* measure() {
  await using cleanup = new AsyncDisposableStack();
  const model = await startModel();
  cleanup.defer(model.close);
  const bench = cleanup.use(
    await startBenchGateway(model, { config: [WITNESS_CONFIG, HEARTBEATS] }),
  );
  const kilobytes = {};
  for (const [name, runtime] of Object.entries(BOTH_RUNTIMES)) {
    model.reset();
    model.respondWith(ANSWER);
    await live(await bench.openChat(runtime), model, witnessOn(bench.gateway));
    kilobytes[name] = uncachedBytes(model.requests) / 1000;
  }
  yield row("Uncached prompt, 40 turns and 8 disturbances", "KB", kilobytes);
}
