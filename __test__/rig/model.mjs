// A scripted model on loopback. Replies are described in reply.mjs, requests in request.mjs.
//
//   const model = await startModel();   // or startModel({ tls: certificates.server })
//   model.enqueue({ toolCalls: [{ name: "read", args: { path: "a.txt" } }] }, "Done.");
//   model.respondWith((request) => request.lastUserMessage);   // once the queue is empty
//   ... point a provider at model.baseUrl, then read model.requests and model.connections ...
//   await model.close();
import http from "node:http";
import https from "node:https";
import { listen } from "./loopback.mjs";
import { sendReply } from "./reply.mjs";
import { RecordedRequest } from "./request.mjs";

// 400 is a status that no runtime retries, so a forgotten reply fails its test at once.
const UNSCRIPTED = { status: 400, body: { error: { message: "No reply was scripted" } } };

/** `record: false` keeps long runs from holding every request in memory. */
export async function startModel({ tls, record = true } = {}) {
  let queue = [];
  let standingReply = UNSCRIPTED;

  const server = tls ? https.createServer(tls) : http.createServer();
  // Node would close idle connections after five seconds, which tests of reuse would count.
  server.keepAliveTimeout = 0;
  server.on("request", (incoming, response) =>
    RecordedRequest.read(incoming, response).then(
      (request) => model.answer(request, response),
      () => response.destroy(),
    ),
  );
  const { port, connections, close } = await listen(server);
  const origin = `${tls ? "https" : "http"}://127.0.0.1:${port}`;

  const model = {
    port,
    origin,
    baseUrl: `${origin}/v1`,
    requests: [],
    /** TCP connections: the `total` since the last reset, and how many are `open`. */
    connections,
    close,
    /** Each reply, or function from a request to a reply, answers one request. */
    enqueue(...replies) {
      queue.push(...replies);
    },
    respondWith(reply) {
      standingReply = reply;
    },
    reset() {
      queue = [];
      standingReply = UNSCRIPTED;
      model.requests = [];
      connections.total = 0;
    },
    /** Also called by other servers that put this model behind their own routes. */
    async answer(request, response) {
      if (record) model.requests.push(request);
      const next = queue.shift() ?? standingReply;
      await sendReply(request, response, typeof next === "function" ? await next(request) : next);
    },
  };
  return model;
}
