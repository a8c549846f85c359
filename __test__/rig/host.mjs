// The one installed OpenClaw, gateway, model and GitHub stand-in that a worker's host tests share.
//
//   const host = useHost();   // at the top of a test file
//   test("answers", async () => {
//     host.model.enqueue("Hi.");
//     const chat = await host.gateway.openChat();
//     expect((await chat.send("Hello")).text).toBe("Hi.");
//     expect(host.model.requests[0].runtime).toBe("copilot");
//   });
//
// Each test starts with a blank model and stand-in and a running gateway, and a failed one prints
// the gateway's log. A test that changes the config or the gateway's environment puts it back.
import { beforeEach } from "vitest";
import { defaultModel, provider, route } from "./config.mjs";
import { startGateway } from "./gateway.mjs";
import { GITHUB_MODEL, startGitHub } from "./github.mjs";
import { startModel } from "./model.mjs";
import { createOpenClaw } from "./openclaw.mjs";
import { WITNESS_CONFIG, WITNESS_ENV, witnessOn } from "./witness.mjs";

/** The models on offer. All but `builtIn` are routed to `copilot`; `byok` is the default. */
export const MODELS = {
  byok: "scripted/m1",
  otherByok: "scripted/m2",
  withVisionAndReasoning: "able/m1",
  withoutPrivateOptIn: "guarded/m1",
  auto: "github-copilot/auto",
  named: `github-copilot/${GITHUB_MODEL}`,
  builtIn: "plain/m1",
};

const ABLE_MODEL = {
  id: "m1",
  name: "m1",
  contextWindow: 128_000,
  reasoning: true,
  compat: { supportsReasoningEffort: true },
  input: ["text", "image"],
  cost: { input: 1, output: 2, cacheRead: 0.1, cacheWrite: 0 },
};

/** The parity suite's models. Each runtime has a provider of its own that serves them all. */
export const PARITY_MODELS = [
  { id: "small", contextWindow: 48_000 },
  { id: "medium", contextWindow: 128_000 },
  { id: "large", contextWindow: 200_000 },
  { id: "spare", contextWindow: 200_000 },
].map((entry) => ({ ...entry, name: entry.id, maxTokens: 4096, input: ["text", "image"] }));

export const PARITY_PROVIDERS = { openclaw: "reference", copilot: "subject" };

let shared;

/** Its `openclaw`, `gateway`, `model`, `github` and `witness` are there once a test runs. */
export function useHost() {
  const host = {};
  beforeEach(async ({ onTestFailed }) => {
    Object.assign(host, await (shared ??= startHost()));
    const { gateway, github, model, witness } = host;
    if (!gateway.running) await gateway.start();
    model.reset();
    github.reset();
    await witness.call("forget");
    const logStart = gateway.output.length;
    onTestFailed(() => console.error(gateway.output.slice(logStart)));
  });
  return host;
}

/** A request's path names the provider that it was sent to. */
function parityConfig(model) {
  return Object.entries(PARITY_PROVIDERS).flatMap(([runtime, id]) => [
    provider(id, model, { baseUrl: `${model.origin}/${id}/v1`, models: PARITY_MODELS }),
    ...PARITY_MODELS.map((entry) => route(`${id}/${entry.id}`, runtime)),
  ]);
}

async function startHost() {
  const model = await startModel();
  const github = await startGitHub(model);
  const openclaw = await createOpenClaw({ env: { ...github.env, ...WITNESS_ENV } });
  await (process.env.RIG_LINK === "0" ? openclaw.installCopilot() : openclaw.linkCopilot());
  await openclaw.configure(
    WITNESS_CONFIG,
    provider("scripted", model),
    provider("able", model, { models: [ABLE_MODEL] }),
    provider("guarded", model, { request: {} }),
    provider("plain", model),
    ...Object.values(MODELS).map((ref) => route(ref)),
    route(MODELS.builtIn, "openclaw"),
    ...parityConfig(model),
    defaultModel(MODELS.byok),
  );
  const gateway = await startGateway(openclaw);
  return { model, github, openclaw, gateway, witness: witnessOn(gateway) };
}
