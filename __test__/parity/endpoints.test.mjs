// Settings of a provider that are no fields of a request, and settings of one request.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { configureForTest, runEmbedded } from "../host/support.mjs";
import { mergePatch, provider, route } from "../rig/config.mjs";
import { githubModel } from "../rig/github.mjs";
import { PARITY_PROVIDERS, useHost } from "../rig/host.mjs";
import { freePort } from "../rig/loopback.mjs";
import { isAlive } from "../rig/processes.mjs";
import { until } from "../rig/wait.mjs";
import { compare, oursAlone } from "./parity.mjs";
import { PATIENCE } from "./side.mjs";

const host = useHost();

const ofBothProviders = (settings) => ({
  models: {
    providers: Object.fromEntries(Object.values(PARITY_PROVIDERS).map((id) => [id, settings])),
  },
});

test("a caller's limit, stop and response format reach the endpoint", async () => {
  const streamParams = { maxTokens: 50, stop: ["END"], responseFormat: { type: "json_object" } };
  host.model.respondWith("{}");
  for (const id of Object.values(PARITY_PROVIDERS)) {
    await runEmbedded(host, { provider: id, model: "large", streamParams });
  }
  const body = {
    max_completion_tokens: 50,
    stop: ["END"],
    response_format: { type: "json_object" },
  };
  expect(host.model.requests).toMatchObject([
    { runtime: "openclaw", body },
    { runtime: "copilot", body },
  ]);
});

test("a summary has the config's extra_body, and not its stop", async () => {
  const ofModel = (params) => ({
    agents: { defaults: { models: { "subject/spare": { params } } } },
  });
  const extra_body = { provider: { data_collection: "deny" } };
  await configureForTest(host, ofModel({ extra_body, stop: "." }), ofModel(null));
  await oursAlone(host, { model: "spare" }, async (side) => {
    for (const text of ["ask-1", "ask-2", "/compact"]) await side.say(text);
    const sent = ["turn", "summary"].map((kind) => side.accepted(kind)[0].body);
    expect(sent.map(({ provider, stop }) => ({ provider, stop }))).toEqual([
      { ...extra_body, stop: ["."] },
      extra_body,
    ]);
  });
});

test("timeoutSeconds ends the wait for a silent endpoint", async () => {
  await configureForTest(
    host,
    ofBothProviders({ timeoutSeconds: 1 }),
    ofBothProviders({ timeoutSeconds: null }),
  );
  await compare(host, {}, async (side) => {
    side.enqueue({ end: "stall" });
    await side.say("ask-1");
    expect(await side.requests[0].outcome).toBe("closed");
    return { transcript: null };
  });
});

test("a localService is started for a turn, and stopped once it is idle", async () => {
  const [port, pidFile] = [await freePort(), join(host.openclaw.root, "service.pid")];
  const relay = `const net = require("net");
    require("fs").writeFileSync(${JSON.stringify(pidFile)}, String(process.pid));
    net.createServer((from) => {
      const to = net.connect(${host.model.port}, "127.0.0.1");
      require("stream").pipeline(from, to, from, () => {});
    }).listen(${port}, "127.0.0.1");`;
  const localService = { command: process.execPath, args: ["-e", relay], idleStopMs: 200 };
  const served = provider("served", { baseUrl: `http://127.0.0.1:${port}/v1` }, { localService });
  await configureForTest(host, mergePatch(served, route("served/m1")), {
    models: { providers: { served: null } },
    agents: { defaults: { models: { "served/m1": null } } },
  });
  host.model.respondWith("Served.");

  const chat = await host.gateway.openChat({ model: "served/m1" });
  expect((await chat.send("Hello")).text).toBe("Served.");
  expect(host.model.requests.at(-1).runtime).toBe("copilot");
  const pid = Number(await readFile(pidFile, "utf8"));
  await until(async () => !(await isAlive(pid)), PATIENCE);
});

test("/think gives a subscription model the nearest level that it has", async () => {
  const { github, witness } = host;
  const [ref, token] = ["github-copilot/thinker", "gho_thinker"];
  github.models = [githubModel("thinker", 100_000, ["low", "medium", "high", "max"])];
  // A new token has a new runtime, which asks GitHub for the models again.
  github.tokens.add(token);
  const before = await witness.call("setEnv", { OPENCLAW_GITHUB_TOKEN: token });
  onTestFinished(() => witness.call("setEnv", before));
  await configureForTest(host, route(ref), { agents: { defaults: { models: { [ref]: null } } } });

  await oursAlone(host, { model: ref }, async (side) => {
    for (const level of ["high", "off", "max"]) {
      await side.say(`/think ${level}`);
      await side.say("ask-1");
    }
    expect(side.accepted().map(({ body }) => body.reasoning_effort)).toEqual([
      "high",
      "low",
      "max",
    ]);
  });
});
