// Loaded into every OpenClaw process of the rig (see openclaw.mjs). It ties the process's life to
// the rig's and, unless RIG_ONLINE is set, keeps the host's own lookups on loopback.
import dns from "node:dns";
import { registerHooks, syncBuiltinESMExports } from "node:module";
import { isIP } from "node:net";
import { isMainThread } from "node:worker_threads";

if (isMainThread) stopWhenOrphaned();
if (!process.env.RIG_ONLINE) {
  sendGitHubCallsTo(process.env.COPILOT_DEBUG_GITHUB_API_URL);
  resolveOnlyLocalNames();
}
if (process.env.RIG_HOST_EXPORTS) changeHostExports(JSON.parse(process.env.RIG_HOST_EXPORTS));

/** By subpath of the plugin SDK: `null` to close it, or each export's new name, with `null` to hide it. */
function changeHostExports(changes) {
  registerHooks({
    load(url, context, next) {
      const subpath = /\/openclaw\/dist\/plugin-sdk\/([\w-]+)\.js$/.exec(url)?.[1];
      const renames = changes[subpath];
      if (renames === undefined) return next(url, context);
      if (renames === null)
        throw new Error(`Package subpath './plugin-sdk/${subpath}' is not defined by "exports"`);
      const changed = (entry) => {
        const [local, name = local] = entry.split(" as ");
        return name in renames ? ((renames[name] && `${local} as ${renames[name]}`) ?? []) : entry;
      };
      const loaded = next(url, context);
      const source = String(loaded.source).replace(
        /^export \{ (.*) \};/m,
        (_, list) => `export { ${list.split(", ").flatMap(changed).join(", ")} };`,
      );
      return { ...loaded, source };
    },
  });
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
