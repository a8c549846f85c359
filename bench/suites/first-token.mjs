// On real llama-server, the time to the first text of the turn after a stop. `npm run real-servers` fetches the server.
import { startLlamaServer } from "../../__test__/rig/real-servers.mjs";
import { BOTH_RUNTIMES, startBenchGateway, stopAtFirstText } from "../gateway.mjs";
import { median, repeat, row, settle } from "../measure.mjs";
import { prose } from "../workload.mjs";

/** A CPU reads a few hundred tokens a second, and OpenClaw's usual prompt has many thousands. */
const SHORT_PROMPT = {
  agents: { defaults: { skills: [], contextInjection: "never" } },
  tools: { allow: ["read"], toolSearch: false },
};

export async function* measure() {
  await using cleanup = new AsyncDisposableStack();
  const server = await startLlamaServer({ contextTokens: 8192, threads: 2 });
  cleanup.defer(() => server.stop());
  const endpoint = { baseUrl: `${server.origin}/v1` };
  const bench = cleanup.use(await startBenchGateway(endpoint, { config: [SHORT_PROMPT] }));
  const times = {};
  // The server caches one prompt, so the runtimes cannot take turns.
  for (const [name, runtime] of Object.entries(BOTH_RUNTIMES)) {
    const chat = await bench.openChat(runtime);
    const samples = [];
    await repeat(10, async (n) => {
      samples.push(await stopAtFirstText(chat, `${prose(200, n)}. Tell me a long story.`));
      await settle();
    });
    times[name] = median(samples.slice(1));
  }
  yield row("First text after a stop, on llama-server", "ms", times);
}
