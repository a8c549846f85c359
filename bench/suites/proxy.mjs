// The proxies alone, each in a process of its own, with a TLS upstream.
import { interleave, repeat, row, startChild } from "../measure.mjs";

/** Only our proxy edits. The baseline passes the same request on. */
const EDITS = { body: { temperature: 0.2 }, systemRole: "developer" };

async function post({ baseUrl, key }, ask, padding = 4096) {
  const body = JSON.stringify({
    model: "m1",
    stream: true,
    messages: [
      { role: "system", content: "x".repeat(padding) },
      { role: "user", content: ask },
    ],
  });
  const response = await fetch(`${baseUrl}/chat/completions`, {
    method: "POST",
    body,
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
  });
  if (!(await response.text()).endsWith("[DONE]\n\n"))
    throw new Error(`The proxy answered ${response.status}`);
}

export async function* measure({ upstream }) {
  // A new process for each sample, since memory that was once taken is seldom given back.
  const compare = (figure, load, settings) =>
    interleave({ ours: "ours", baseline: "baseline" }, 3, async (name) => {
      const child = await startChild("processes/proxy.mjs", {
        name,
        baseUrl: upstream.tlsUrl,
        ca: upstream.ca,
        settings,
      });
      await repeat(50, () => post(child.first, "SHORT"));
      await child.ask({ watchMemory: figure === "growthMb" });
      await load(child.first);
      const used = await child.ask({});
      await child.close();
      return used[figure];
    });

  yield row(
    "Proxy CPU, 500 requests",
    "ms",
    await compare("cpuMs", (proxy) => repeat(500, () => post(proxy, "SHORT"))),
  );
  yield row(
    "Proxy CPU, 500 edited requests",
    "ms",
    await compare("cpuMs", (proxy) => repeat(500, () => post(proxy, "SHORT")), EDITS),
  );
  yield row(
    "Proxy CPU, 10,000 chunks 1 ms apart",
    "ms",
    await compare("cpuMs", (proxy) => post(proxy, "PACED 10000 1")),
  );
  yield row(
    "Proxy CPU, 10,000 chunks in one burst",
    "ms",
    await compare("cpuMs", (proxy) => post(proxy, "BURST 10000")),
  );
  const streams = (proxy) =>
    Promise.all(Array.from({ length: 200 }, () => post(proxy, "PACED 100 20")));
  yield row("Proxy memory growth, 200 streams", "MB", await compare("growthMb", streams));
  yield row(
    "Proxy memory growth, one 20 MB body",
    "MB",
    await compare("growthMb", (proxy) => post(proxy, "SHORT", 20 << 20)),
  );
  yield row(
    "Proxy memory growth, one edited 20 MB body",
    "MB",
    await compare("growthMb", (proxy) => post(proxy, "SHORT", 20 << 20), EDITS),
  );
}
