// Loaded into every OpenClaw process of the rig (see openclaw.mjs). It ties the process's life to
// the rig's and, unless RIG_ONLINE is set, keeps the host's own lookups on loopback.
import dns from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import { isIP } from "node:net";
import { isMainThread } from "node:worker_threads";

if (isMainThread) stopWhenOrphaned();
if (!process.env.RIG_ONLINE) {
  sendGitHubCallsTo(process.env.COPILOT_DEBUG_GITHUB_API_URL);
  resolveOnlyLocalNames();
}

function stopWhenOrphaned() {
  const parent = process.ppid;
  const watch = setInterval(() => {
    if (process.ppid === parent) return;
    clearInterval(watch);
    process.kill(process.pid, "SIGTERM");
  }, 1000).unref();
}

function sendGitHubCallsTo(standIn) {
  const realFetch = globalThis.fetch;
  globalThis.fetch = async (input, init) => {
    const url = URL.parse(input.url ?? input);
    if (url?.hostname !== "api.github.com") return realFetch(input, init);
    const response = await realFetch(new URL(url.pathname, standIn), {
      headers: init?.headers ?? input.headers,
    });
    // The host refuses an account whose endpoints are not GitHub's, but accepts one with none.
    const { endpoints: _loopback, ...account } = await response.json();
    return Response.json(account, { status: response.status });
  };
}

function resolveOnlyLocalNames() {
  const isLocal = (hostname) => hostname === "localhost" || isIP(hostname) !== 0;
  const notFound = (hostname) =>
    Object.assign(new Error(`getaddrinfo ENOTFOUND ${hostname}`), { code: "ENOTFOUND", hostname });
  const { lookup } = dns;
  const { lookup: lookupAsync } = dns.promises;
  dns.lookup = (hostname, ...rest) =>
    isLocal(hostname)
      ? lookup(hostname, ...rest)
      : process.nextTick(rest.at(-1), notFound(hostname));
  dns.promises.lookup = (hostname, options) =>
    isLocal(hostname) ? lookupAsync(hostname, options) : Promise.reject(notFound(hostname));
  syncBuiltinESMExports();
}
