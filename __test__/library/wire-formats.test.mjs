// The real runtime, through our proxy, to a mock that speaks each provider's own format.
import http from "node:http";
import https from "node:https";
import { pipeline } from "node:stream";
import { LLMock } from "@copilotkit/aimock";
import { expect, onTestFinished, test } from "vitest";
import { BYOK_KEY } from "../rig/config.mjs";
import { byokModel, notingTool } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";
import { listen } from "../rig/loopback.mjs";
import { forThisTest } from "../rig/proxy.mjs";
import { createCertificates } from "../rig/tls.mjs";

const ANSWER = "It is sunny in Oslo, and it will stay so for the rest of the week.";
const BEARER = { authorization: `Bearer ${BYOK_KEY}` };

/** The mock neither serves TLS nor keeps credentials, so a front of ours does both. */
async function startProvider(tls) {
  const mock = new LLMock({ port: 0, host: "127.0.0.1" });
  mock.on({ hasToolResult: true }, { content: ANSWER });
  mock.on({}, { toolCalls: [{ name: "weather", arguments: '{"city":"Oslo"}' }] });
  await mock.start();
  onTestFinished(() => mock.stop());

  const arrived = [];
  const front = tls ? https.createServer(tls) : http.createServer();
  front.on("request", (request, response) => {
    const { url: path, method, headers } = request;
    const credentials = Object.entries(headers).filter(([name]) => /auth|key/.test(name));
    arrived.push({ path, ...Object.fromEntries(credentials) });
    const onward = http.request(mock.url + path, { method, headers }, (reply) =>
      pipeline(reply, response.writeHead(reply.statusCode, reply.headers), () => {}),
    );
    pipeline(request, onward, () => {});
  });
  const { port } = await forThisTest(listen(front));
  return { origin: `${tls ? "https" : "http"}://127.0.0.1:${port}`, arrived };
}

test.each([
  { api: "openai-completions", base: "/v1", path: "/v1/chat/completions", sent: BEARER },
  { api: "openai-responses", base: "/v1/", path: "/v1/responses", sent: BEARER, overTls: true },
  { api: "ollama", base: "", path: "/api/chat", sent: BEARER },
  { api: "anthropic-messages", base: "/v1", path: "/v1/messages", sent: { "x-api-key": BYOK_KEY } },
  {
    api: "azure-openai-responses",
    base: "/openai/v1?api-version=preview",
    path: "/openai/v1/responses?api-version=preview",
    sent: { "api-key": BYOK_KEY },
  },
  {
    api: "azure-openai-responses",
    base: "/api/projects/p1",
    azureApiVersion: "2025-04-01-preview",
    path: "/api/projects/p1/openai/responses?api-version=2025-04-01-preview",
    sent: { "api-key": BYOK_KEY },
  },
])(
  "$api streams a tool-calling turn from $path",
  async ({ base, path, sent, overTls, ...fields }) => {
    const certificates = overTls ? await createCertificates() : undefined;
    const { origin, arrived } = await startProvider(certificates?.server);
    const request = { allowPrivateNetwork: true, tls: { ca: certificates?.ca } };
    const weather = notingTool("weather");
    let streamed = "";

    const { turn } = await startLibrary();
    const result = await turn("How is the weather in Oslo?", {
      model: byokModel({ baseUrl: origin + base }, { ...fields, request }),
      tools: [weather],
      onEvent: (event) => void (streamed += event.type === "text" ? event.delta : ""),
    });

    expect([result.text, streamed]).toEqual([ANSWER, ANSWER]);
    expect(weather.calls).toEqual([{ city: "Oslo" }]);
    expect(arrived).toEqual(Array(2).fill({ path, ...sent }));
  },
);
