import { glob, readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { findRouteRefusal, resolveCopilotProvider } from "@openclaw/copilot";

const model = { provider: "Mine", id: "m1", baseUrl: " HTTPS://API.Example.com/v1/ " };
const resolveWith = (fields, input) =>
  resolveCopilotProvider({ model: { ...model, ...fields }, resolvedApiKey: " sk-1 ", ...input });

test("the subscription needs no endpoint", async () => {
  expect(await resolveWith({ provider: " GitHub-Copilot " })).toEqual({ mode: "github-copilot" });
});

test("a model maps to a session's provider block, limits and headers included", async () => {
  const limits = { contextWindow: 128_000, contextTokens: 96_000, maxTokens: 4096 };
  expect(await resolveWith({ ...limits, headers: { "X-Team": "a" } })).toEqual({
    mode: "byok",
    provider: {
      type: "openai",
      wireApi: "responses",
      baseUrl: "https://api.example.com/v1",
      apiKey: "sk-1",
      headers: { "X-Team": "a" },
      modelId: "m1",
      wireModel: "m1",
      maxPromptTokens: 96_000,
      maxOutputTokens: 4096,
    },
    request: {},
    authProfileId: "byok:mine",
    authProfileVersion: expect.stringMatching(/^sha256:[0-9a-f]{12}$/),
  });
});

test("authHeader makes the key a bearer token, and the host's placeholder is no key", async () => {
  const keysOf = ({ provider }) => [provider.apiKey, provider.bearerToken];
  expect(keysOf(await resolveWith({ authHeader: true }))).toEqual([undefined, "sk-1"]);
  const keyless = await resolveWith({}, { resolvedApiKey: "custom-local" });
  expect(keysOf(keyless)).toEqual([undefined, undefined]);
});

test("a rotated key changes the version", async () => {
  const [first, second] = [await resolveWith(), await resolveWith({}, { resolvedApiKey: "sk-2" })];
  expect(second.authProfileVersion).not.toBe(first.authProfileVersion);
});

test("a private endpoint needs the opt-in, in either place", async () => {
  const baseUrl = "http://192.168.1.20:11434";
  await expect(resolveWith({ baseUrl })).rejects.toMatchObject({
    code: "COPILOT_ENDPOINT_REFUSED",
    message: expect.stringContaining("request.allowPrivateNetwork"),
  });
  const request = { allowPrivateNetwork: true };
  expect(await resolveWith({ baseUrl }, request)).toEqual(await resolveWith({ baseUrl, request }));
});

test.each([
  ["another api", { api: "google-generative-ai" }, "MODEL_UNSUPPORTED"],
  ["no base URL", { baseUrl: undefined }, "MODEL_UNSUPPORTED"],
  ["a password in the URL", { baseUrl: "https://a:s3cret@example.com" }, "ENDPOINT_REFUSED"],
  ["a key in the query", { baseUrl: "https://example.com?api_key=s3cret" }, "ENDPOINT_REFUSED"],
  [
    "an unchecked certificate",
    { request: { tls: { insecureSkipVerify: true } } },
    "ENDPOINT_REFUSED",
  ],
  ["a header of two lines", { request: { headers: { a: "s3cret\r\nb: c" } } }, "INVALID_INPUT"],
  ["a blank model id", { id: " " }, "INVALID_INPUT"],
])("%s is refused, quoting no secret", async (_, fields, code) => {
  await expect(resolveWith(fields)).rejects.toMatchObject({
    code: `COPILOT_${code}`,
    message: expect.not.stringContaining("s3cret"),
  });
});

test("every provider id that OpenClaw bundles stays with its owner, but for the subscription", async () => {
  const ids = [];
  for await (const file of glob("node_modules/openclaw/dist/extensions/*/openclaw.plugin.json")) {
    const { providers = [], cliBackends = [] } = JSON.parse(await readFile(file, "utf8"));
    ids.push(...providers, ...cliBackends);
  }
  expect(ids.filter((provider) => !findRouteRefusal({ provider }))).toEqual(["github-copilot"]);
  expect(findRouteRefusal({ provider: "openai" })).toContain("distinct custom id");
});
