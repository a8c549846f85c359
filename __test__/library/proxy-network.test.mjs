// How the proxy reaches an endpoint. Names under .test resolve nowhere, so they work only by the way under test.
import { execFile } from "node:child_process";
import { createPrivateKey } from "node:crypto";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { startConnectProxy } from "../rig/connect-proxy.mjs";
import { byokModel } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";
import { freePort, listen } from "../rig/loopback.mjs";
import { startModel } from "../rig/model.mjs";
import { PACKAGE } from "../rig/package.mjs";
import { forThisTest, openProxy, refusalOf, startProxy } from "../rig/proxy.mjs";
import { CLIENT_NAME, createCertificates } from "../rig/tls.mjs";

const run = promisify(execFile);
const toLoopback = { resolveAddresses: () => ["127.0.0.1"] };
let certificates;
let strangers;

beforeAll(async () => {
  const hostnames = ["model.test"];
  [certificates, strangers] = await Promise.all(
    [1, 2].map(() => createCertificates({ hostnames })),
  );
});

async function startSecureModel(tls) {
  const model = await forThisTest(startModel({ tls: { ...certificates.server, ...tls } }));
  model.respondWith("Here.");
  return Object.assign(model, { baseUrl: `https://model.test:${model.port}/v1` });
}

async function postWith(model, request, options = toLoopback) {
  const { post } = await openProxy(model, { request }, options);
  return post();
}

describe("addresses", () => {
  test("the host is asked once per connection, and its answer is what is dialled", async () => {
    const model = await startSecureModel();
    const queries = [];
    const resolveAddresses = (query) => (queries.push(query), ["127.0.0.1"]);
    const request = { tls: { ca: certificates.ca } };
    const { post } = await openProxy(model, { request }, { resolveAddresses });
    for (let n = 0; n < 3; n++) expect(await (await post()).text()).toContain("Here.");
    expect(queries).toEqual([
      {
        origin: `https://model.test:${model.port}`,
        hostname: "model.test",
        allowPrivateNetwork: false,
      },
    ]);
    expect(model.connections.total).toBe(1);
  });

  test.each([
    [
      "throws",
      () => Promise.reject(new Error("Blocked by policy")),
      "Blocked by policy",
      "COPILOT_CALLBACK_FAILED",
    ],
    ["gives no address", () => [], "no address", "COPILOT_ENDPOINT_REFUSED"],
  ])("a host that %s refuses even an IP literal", async (_, resolveAddresses, words, code) => {
    const { model, post } = await startProxy({}, { resolveAddresses });
    expect(await refusalOf(post())).toContain(words);
    expect(model.connections.total).toBe(0);

    const library = await startLibrary({ resolveAddresses });
    await expect(library.turn("Go")).rejects.toMatchObject({
      code,
      message: expect.stringContaining(words),
    });
    expect(library.model.connections.total).toBe(0);
  });

  test("without the private opt-in a turn makes no connection", async () => {
    const { model, turn } = await startLibrary();
    await expect(turn("Go", { model: byokModel(model, { request: {} }) })).rejects.toMatchObject({
      code: "COPILOT_ENDPOINT_REFUSED",
    });
    expect(model.connections.total).toBe(0);
  });

  test("a refused connection fails a turn in about ten seconds, naming the address", async () => {
    const { pool, request, turn } = await startLibrary();
    const address = `127.0.0.1:${await freePort()}`;
    await pool.startRuntime(request);
    const started = performance.now();
    await expect(
      turn("Go", { model: byokModel({ baseUrl: `http://${address}` }) }),
    ).rejects.toMatchObject({
      code: "COPILOT_PROVIDER_UNAVAILABLE",
      message: expect.stringContaining(address),
    });
    expect(performance.now() - started).toBeLessThan(13_000);
  });
});

describe("forward proxies", () => {
  test.each([
    ["request.proxy", (url) => ({ proxy: { mode: "explicit-proxy", url } })],
    ["HTTPS_PROXY", (url) => ({ env: { HTTPS_PROXY: url, HTTP_PROXY: url } })],
    [
      "the managed proxy",
      (url) => ({ env: { OPENCLAW_PROXY_ACTIVE: "1", HTTP_PROXY: url, NO_PROXY: "model.test" } }),
    ],
  ])("a turn tunnels through %s, which the runtime's own hop bypasses", async (_, settingsFor) => {
    const [model, tunnel] = [await startSecureModel(), await forThisTest(startConnectProxy())];
    const { proxy, env } = settingsFor(tunnel.url);
    const { turn } = await startLibrary({ env: { ...process.env, ...env } });
    const request = { proxy, tls: { ca: certificates.ca } };
    expect((await turn("Go", { model: byokModel(model, { request }) })).text).toBe("Here.");
    expect(tunnel.tunnels.map(({ target }) => target)).toEqual([`model.test:${model.port}`]);
    expect(tunnel.connections.total).toBe(1);
  });

  test("NO_PROXY sends its hosts direct", async () => {
    const tunnel = await forThisTest(startConnectProxy());
    const env = { HTTP_PROXY: tunnel.url, NO_PROXY: "example.test,127.0.0.1" };
    const { model, post } = await startProxy({}, { env });
    model.enqueue("Here.");
    expect([(await post()).status, tunnel.connections.total]).toEqual([200, 0]);
  });

  test("a proxy that refuses or is down is never passed by, and its password is not shown", async () => {
    const [model, tunnel] = [
      await startSecureModel(),
      await forThisTest(startConnectProxy({ status: 407 })),
    ];
    const options = {
      ...toLoopback,
      env: { HTTPS_PROXY: tunnel.url.replace("//", "//ada:p%40ss@") },
    };
    const request = { tls: { ca: certificates.ca } };
    const refused = await refusalOf(postWith(model, request, options));
    expect(refused).toContain("Check the credentials in the proxy's URL");
    expect(tunnel.tunnels[0].headers["proxy-authorization"]).toBe(`Basic ${btoa("ada:p@ss")}`);
    await tunnel.close();
    const down = await refusalOf(postWith(model, request, options));
    expect(down).toContain(`no connection to the proxy at ${new URL(tunnel.url).host}`);
    expect(refused + down).not.toMatch(/p(%40|@)ss/);
    expect(model.connections.total).toBe(0);
  });

  test("plain HTTP goes to the proxy as a whole URL, and its refusal is told from the endpoint's", async () => {
    const forwardProxy = await forThisTest(startModel());
    forwardProxy.enqueue({ status: 407 });
    const { model, post } = await startProxy({}, { env: { HTTP_PROXY: forwardProxy.origin } });
    expect(await refusalOf(post())).toContain("Check the credentials in the proxy's URL");
    expect(forwardProxy.requests[0].path).toBe(`${model.baseUrl}/chat/completions`);
    expect(model.connections.total).toBe(0);
  });

  test("the managed proxy's CA vouches for the proxy and for no endpoint", async () => {
    const tunnel = await forThisTest(startConnectProxy());
    const front = createTlsServer(strangers.server, (client) =>
      pipeline(client, connect(new URL(tunnel.url).port, "127.0.0.1"), client, () => {}),
    );
    const env = {
      OPENCLAW_PROXY_ACTIVE: "1",
      HTTPS_PROXY: `https://127.0.0.1:${(await forThisTest(listen(front))).port}`,
      OPENCLAW_PROXY_CA_FILE: strangers.caFile,
    };
    const [genuine, impostor] = [
      await startSecureModel(),
      await startSecureModel(strangers.server),
    ];
    const request = { tls: { ca: certificates.ca } };
    expect((await postWith(genuine, request, { env })).status).toBe(200);
    expect(await refusalOf(postWith(impostor, {}, { env }))).toContain("TLS with the endpoint");
    delete env.OPENCLAW_PROXY_CA_FILE;
    expect(await refusalOf(postWith(genuine, request, { env }))).toContain("TLS with the proxy");
  });
});

describe("TLS", () => {
  test("an unknown CA fails the turn after one handshake, naming the certificate and the fix", async () => {
    const model = await startSecureModel();
    const { turn } = await startLibrary(toLoopback);
    await expect(turn("Go", { model: byokModel(model) })).rejects.toMatchObject({
      code: "COPILOT_TLS_FAILED",
      message: expect.stringMatching(/certificate.*request\.tls\.ca.*NODE_EXTRA_CA_CERTS/),
    });
    expect(model.connections.total).toBe(1);
  });

  test("a CA in NODE_EXTRA_CA_CERTS is trusted", async () => {
    const model = byokModel({ baseUrl: (await startSecureModel()).origin });
    const script = `
      import { createCopilotByokProxy, resolveCopilotProvider } from "@openclaw/copilot";
      const resolved = await resolveCopilotProvider({ model: ${JSON.stringify(model)} });
      await using proxy = await createCopilotByokProxy(resolved);
      const { baseUrl, bearerToken } = proxy.provider;
      const headers = { authorization: "Bearer " + bearerToken };
      const response = await fetch(baseUrl + "/chat/completions", { method: "POST", headers });
      console.log(await response.text());`;
    const env = { ...process.env, NODE_EXTRA_CA_CERTS: certificates.caFile };
    const { stdout } = await run(process.execPath, ["--input-type=module", "-e", script], {
      cwd: PACKAGE,
      env,
    });
    expect(stdout).toContain("Here.");
  });

  test("the name on the certificate must be the host's, or serverName", async () => {
    const model = { baseUrl: `https://other.test:${(await startSecureModel()).port}` };
    const { ca } = certificates;
    expect(await refusalOf(postWith(model, { tls: { ca } }))).toContain("other.test");
    expect((await postWith(model, { tls: { ca, serverName: "model.test" } })).status).toBe(200);
  });

  test("a self-signed certificate works once it is trusted, and only for its own name", async () => {
    const args = `req -x509 -config openssl.cnf -newkey rsa:2048 -nodes -keyout - -subj /CN=self
      -addext basicConstraints=CA:TRUE -addext subjectAltName=DNS:model.test`.split(/\s+/);
    const { stdout: pem } = await run("openssl", args, { cwd: certificates.dir });
    const model = await startSecureModel({ cert: pem, key: pem });
    expect((await postWith(model, { tls: { ca: pem } })).status).toBe(200);
    for (const tls of [{ ca: certificates.ca }, { ca: pem, serverName: "other.test" }]) {
      expect(await refusalOf(postWith(model, { tls }))).toContain("invalid peer certificate");
    }
  });

  test("a client certificate is presented, with a plain or an encrypted key", async () => {
    const { ca, client } = certificates;
    const model = await startSecureModel({ ca, requestCert: true });
    const passphrase = "open sesame";
    const format = { type: "pkcs8", format: "pem", cipher: "aes-256-cbc", passphrase };
    const encrypted = { ca, cert: client.cert, key: createPrivateKey(client.key).export(format) };

    await postWith(model, { tls: { ca, ...client } });
    await postWith(model, { tls: { ...encrypted, passphrase } });
    expect(model.requests.map(({ clientName }) => clientName)).toEqual([CLIENT_NAME, CLIENT_NAME]);
    expect(await refusalOf(postWith(model, { tls: { ca } }))).toContain("request.tls.cert");
    await expect(
      postWith(model, { tls: { ...encrypted, passphrase: "wrong" } }),
    ).rejects.toMatchObject({
      code: "COPILOT_TLS_FAILED",
    });
  });

  test("a path in place of a CA's text is refused at once", async () => {
    const opening = postWith(
      { baseUrl: "https://model.test" },
      { tls: { ca: certificates.caFile } },
    );
    await expect(opening).rejects.toThrow("not a path");
  });
});
