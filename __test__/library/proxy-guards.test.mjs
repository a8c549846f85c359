import { once } from "node:events";
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { createCopilotByokProxy, resolveCopilotProvider } from "@openclaw/copilot";
import { BYOK_KEY } from "../rig/config.mjs";
import { byokModel } from "../rig/fixtures.mjs";
import { listen } from "../rig/loopback.mjs";
import { startModel } from "../rig/model.mjs";
import { forThisTest, openProxy, refusalOf, startProxy } from "../rig/proxy.mjs";
import { until } from "../rig/wait.mjs";

const MIB = 2 ** 20;
const FLOOD_MIB = 100;

/** A proxy before an endpoint that the test drives by hand: `arriving` gives its request and response. */
async function startBareEndpoint() {
  const server = http.createServer();
  const { port } = await forThisTest(listen(server));
  const { url, headers } = await openProxy({ baseUrl: `http://127.0.0.1:${port}` });
  const client = http.request(url, { method: "POST", headers }).on("error", () => {});
  return { client, arriving: once(server, "request") };
}

/** Writes until the reader's silence holds the stream, and returns how many MiB that took. */
async function mibUntilHeld(stream) {
  for (let written = 1; written <= FLOOD_MIB; written++) {
    const flushed = new Promise((resolve) => stream.write(Buffer.alloc(MIB), () => resolve(true)));
    if (!(await Promise.race([flushed, sleep(500)]))) return written;
  }
  return Infinity;
}

async function mibIn(stream) {
  let bytes = 0;
  for await (const chunk of stream) bytes += chunk.length;
  return bytes / MIB;
}

test("the session's config holds no secret, and the endpoint gets the secrets but not the token", async () => {
  const { proxy, model, post, headers } = await startProxy({
    headers: { "X-Team": "team-s3cret" },
  });
  expect(JSON.stringify(proxy.provider)).not.toMatch(new RegExp(`${BYOK_KEY}|s3cret`));
  model.enqueue("Here.");
  await post({ headers: { ...headers, "x-team": "other", "x-initiator": "agent" } });
  const [{ headers: arrived }] = model.requests;
  expect(arrived).toMatchObject({
    authorization: `Bearer ${BYOK_KEY}`,
    "x-team": "team-s3cret",
    "x-initiator": "agent",
    host: `127.0.0.1:${model.port}`,
  });
  expect(JSON.stringify(arrived)).not.toContain(proxy.provider.bearerToken);
});

test("no token, the real key and another route's token are all turned away", async () => {
  const { model, post } = await startProxy();
  const other = await openProxy(model);
  for (const headers of [{}, { authorization: `Bearer ${BYOK_KEY}` }, other.headers]) {
    expect((await post({ headers })).status).toBe(403);
  }
  expect(model.connections.total).toBe(0);
});

test.each([
  ["POST", "/files"],
  ["POST", "/chat/completions/../../files"],
  ["POST", "/chat/completions/%2e%2e/%2e%2e/files"],
  ["POST", "//chat/completions"],
  ["DELETE", "/chat/completions"],
])("%s %s never reaches the endpoint", async (method, rest) => {
  const { proxy, model, url, headers } = await startProxy();
  // Unlike fetch, this sends the path as it is written.
  const path = new URL(proxy.provider.baseUrl).pathname + rest;
  const [response] = await once(http.request(url, { method, path, headers }).end(), "response");
  expect(response.resume().statusCode).toBe(400);
  expect(model.connections.total).toBe(0);
});

test.each([302, 307])("a %i to a second port is refused, and says where it led", async (status) => {
  const { model, post } = await startProxy();
  const elsewhere = await forThisTest(startModel());
  model.enqueue({
    status,
    headers: { location: `${elsewhere.baseUrl}/chat/completions?a=s3cret` },
  });
  const message = await refusalOf(post());
  expect(message).toContain(elsewhere.baseUrl);
  expect(message).not.toContain("s3cret");
  expect(elsewhere.connections.total).toBe(0);
});

test("secrets that an error echoes, in its body or its headers, do not come back", async () => {
  const { model, post } = await startProxy({ headers: { "X-Team": "Basic team-s3cret" } });
  const message = `Neither ${BYOK_KEY} nor team-s3cret is known`;
  model.enqueue({ status: 401, headers: { "x-echo": BYOK_KEY }, body: { error: { message } } });
  const response = await post();
  expect([response.status, response.headers.get("x-echo")]).toEqual([401, null]);
  expect(await refusalOf(response)).toBe("Neither [redacted] nor [redacted] is known");
});

test.each([
  ["a line break in a header", { headers: { a: "b\r\nc: d" } }, "INVALID_INPUT"],
  ["a line break in the key", { apiKey: "a\nb" }, "INVALID_INPUT"],
  ["a private URL", { baseUrl: "http://127.0.0.1:1" }, "ENDPOINT_REFUSED"],
])("a resolved provider that is then given %s is checked again", async (_, edit, code) => {
  const model = byokModel({ baseUrl: "https://model.test" }, { request: {} });
  const resolved = await resolveCopilotProvider({ model });
  Object.assign(resolved.provider, edit);
  await expect(createCopilotByokProxy(resolved)).rejects.toMatchObject({ code: `COPILOT_${code}` });
});

test("a body past the size limit is refused before it is sent", async () => {
  const { model, url, headers } = await startProxy();
  const request = http.request(url, {
    method: "POST",
    headers: { ...headers, "content-length": 129 * MIB },
  });
  request.flushHeaders();
  const [response] = await once(request, "response");
  expect([response.statusCode, model.connections.total]).toEqual([400, 0]);
  request.destroy();
});

test.each([
  ["before the headers", { after: new Promise(() => {}) }],
  ["in mid-stream", { text: "Half", end: "stall" }],
])("a runtime that hangs up %s closes the endpoint's connection", async (_, reply) => {
  const { model, post } = await startProxy();
  model.enqueue(reply);
  const abort = new AbortController();
  const responding = post({ signal: abort.signal }).catch(() => {});
  await (reply.after ? until(() => model.requests[0]) : responding);
  abort.abort();
  expect(await model.requests[0].outcome).toBe("closed");
});

test("a stream that the endpoint cuts is cut for the runtime too", async () => {
  const { model, post } = await startProxy();
  model.enqueue({ text: "Half", end: "cut" });
  await expect(post().then((response) => response.text())).rejects.toThrow(TypeError);
});

test("closing the proxy ends its streams and its listener", async () => {
  const { proxy, model, post } = await startProxy();
  model.enqueue({ text: "Half", end: "stall" });
  const response = await post();
  await proxy.close();
  await expect(response.text()).rejects.toThrow(TypeError);
  expect(await model.requests[0].outcome).toBe("closed");
  await expect(post()).rejects.toMatchObject({ cause: { code: "ECONNREFUSED" } });
});

test("an endpoint that reads slowly holds the upload back, and loses none of it", async () => {
  const { client, arriving } = await startBareEndpoint();
  const written = await mibUntilHeld(client);
  expect(written).toBeLessThan(FLOOD_MIB / 2);
  client.end();
  const [request] = await arriving;
  expect(await mibIn(request)).toBe(written);
});

test("a runtime that reads slowly holds the reply back, and loses none of it", async () => {
  const { client, arriving } = await startBareEndpoint();
  const responding = once(client.end(), "response");
  const [, response] = await arriving;
  const written = await mibUntilHeld(response);
  expect(written).toBeLessThan(FLOOD_MIB / 2);
  response.end();
  const [reply] = await responding;
  expect(await mibIn(reply)).toBe(written);
});
