// One contender's proxy, alone in a process. Each message gets the CPU and the memory growth since the one before.
import { setDefaultCACertificates } from "node:tls";

const { name, baseUrl, ca, settings } = JSON.parse(process.argv[2]);
setDefaultCACertificates([ca]);
const proxy = await (
  await import(`../contenders/${name}.mjs`)
).startProxy(baseUrl, name === "ours" ? settings : undefined);
let [cpu, resident, peak, sampler] = [process.cpuUsage(), 0, 0];

process.on("message", ({ watchMemory }) => {
  const { user, system } = process.cpuUsage(cpu);
  const growthMb = (Math.max(peak, process.memoryUsage.rss()) - resident) / 2 ** 20;
  clearInterval(sampler);
  if (watchMemory) {
    globalThis.gc();
    sampler = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 5);
  }
  [cpu, resident, peak] = [process.cpuUsage(), process.memoryUsage.rss(), 0];
  process.send({ cpuMs: (user + system) / 1000, growthMb });
});
process.on("disconnect", () => process.exit());
process.send({ baseUrl: proxy.baseUrl, key: proxy.key });
