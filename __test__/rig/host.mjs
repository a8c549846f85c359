// The one installed OpenClaw, gateway, model and GitHub stand-in that all host tests share.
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

/** The models on offer. All but `builtIn` are routed to `copilot`; `byok` is the default. */
export const MODELS = {
  byok: "scripted/m1",
  otherByok: "scripted/m2",
  withoutPrivateOptIn: "guarded/m1",
  auto: "github-copilot/auto",
  named: `github-copilot/${GITHUB_MODEL}`,
  builtIn: "plain/m1",
};

let shared;

/** Its `openclaw`, `gateway`, `model` and `github` are there once a test runs. */
export function useHost() {
  const host = {};
  beforeEach(async ({ onTestFailed }) => {
    Object.assign(host, await (shared ??= startHost()));
    const { gateway, github, model } = host;
    if (!gateway.running) await gateway.start();
    model.reset();
    github.reset();
    const logStart = gateway.output.length;
    onTestFailed(() => console.error(gateway.output.slice(logStart)));
  });
  return host;
}

async function startHost() {
  const model = await startModel();
  const github = await startGitHub(model);
  const openclaw = await createOpenClaw({ env: github.env });
  await openclaw.installCopilot();
  await openclaw.configure(
    provider("scripted", model),
    provider("guarded", model, { request: {} }),
    provider("plain", model),
    ...Object.values(MODELS).map((ref) => route(ref)),
    route(MODELS.builtIn, "openclaw"),
    defaultModel(MODELS.byok),
  );
  return { model, github, openclaw, gateway: await startGateway(openclaw) };
}
