// The baseline's proxy: `node:http` over OpenClaw's guarded fetch, which checks and dials anew for each request.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { fetchWithSsrFGuard } from "openclaw/plugin-sdk/ssrf-runtime";
import { listen } from "../../__test__/rig/loopback.mjs";
import { KEY } from "../workload.mjs";

const HOP_HEADERS = [
  "host",
  "connection",
  "keep-alive",
  "content-length",
  "transfer-encoding",
  "accept-encoding",
];
const endToEnd = (headers) =>
  Object.fromEntries([...headers].filter(([name]) => !HOP_HEADERS.includes(name)));

export async function startProxy(baseUrl) {
  async function relay(request, response) {
    const headers = { ...endToEnd(Object.entries(request.headers)), "accept-encoding": "identity" };
    const init = { method: request.method, headers, body: await buffer(request) };
    const { response: answer, release } = await fetchWithSsrFGuard({
      url: baseUrl + request.url,
      init,
      policy: { allowPrivateNetwork: true },
    });
    response.writeHead(answer.status, endToEnd(answer.headers));
    await pipeline(answer.body, response).finally(release);
  }
  const { port, close } = await listen(
    createServer((request, response) => relay(request, response).catch(() => response.destroy())),
  );
  return { baseUrl: `http://127.0.0.1:${port}`, key: KEY, close };
}
