// A BYOK proxy in front of a scripted model, with the test in the runtime's place. Both close with the test:
//
//   const { model, post } = await startProxy();
//   model.enqueue("Hello.");
//   const response = await post();
import { onTestFinished } from "vitest";
import { createCopilotByokProxy, resolveCopilotProvider } from "@openclaw/copilot";
import { BYOK_KEY } from "./config.mjs";
import { byokModel } from "./fixtures.mjs";
import { startModel } from "./model.mjs";

/** Closes a rig server when the test ends. */
export async function forThisTest(starting) {
  const server = await starting;
  onTestFinished(() => server.close());
  return server;
}

/** `endpoint` needs only a `baseUrl`; `fields` are the model's, and `options` the proxy's. */
export async function openProxy(endpoint, fields, options) {
  const provider = await resolveCopilotProvider({
    model: byokModel(endpoint, fields),
    resolvedApiKey: BYOK_KEY,
  });
  const proxy = await forThisTest(createCopilotByokProxy(provider, options));
  const url = `${proxy.provider.baseUrl}/chat/completions`;
  const headers = { authorization: `Bearer ${proxy.provider.bearerToken}` };
  const post = (init) => fetch(url, { method: "POST", headers, body: '{"stream":true}', ...init });
  return { proxy, url, headers, post };
}

export async function startProxy(fields, options) {
  const model = await forThisTest(startModel());
  return { model, ...(await openProxy(model, fields, options)) };
}

/** The message of a reply that tells the runtime not to try again. */
export async function refusalOf(responding) {
  const response = await responding;
  if (response.headers.get("x-should-retry") !== "false") {
    throw new Error(`HTTP ${response.status} is not a final refusal`);
  }
  return (await response.json()).error.message;
}
