// The same endpoint config gives the same request on both runtimes.
//
//   PARITY_CONFIGS=300 PARITY_SEED=2 npm test -- parity/settings
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configureForTest } from "../host/support.mjs";
import { mergePatch, provider } from "../rig/config.mjs";
import { replyIn } from "../rig/dialects.mjs";
import { useHost } from "../rig/host.mjs";
import { drawConfigs } from "./drawn-configs.mjs";
import { shapeOf } from "./request-shape.mjs";

const host = useHost();

const { PARITY_CONFIGS = 24, PARITY_SEED = 1 } = process.env;
const PER_RELOAD = 25;
const RUNTIMES = ["openclaw", "copilot"];

const configs = drawConfigs(Number(PARITY_SEED), Number(PARITY_CONFIGS)).map((config, index) => ({
  ...config,
  index,
}));
const batches = Object.values(
  Object.groupBy(configs, ({ index }) => Math.floor(index / PER_RELOAD)),
);
const providerOf = ({ index }, runtime) => `drawn-${runtime}-${index}`;

function patches(config, runtime) {
  const { api, model, params } = config;
  const id = providerOf(config, runtime);
  const root = api === "azure-openai-responses" ? "openai/v1" : "v1";
  const entry = { ...model, name: model.id, contextWindow: 400_000 };
  const routed = (value) => ({
    agents: { defaults: { models: { [`${id}/${model.id}`]: value } } },
  });
  return {
    add: mergePatch(
      provider(id, host.model, {
        api,
        baseUrl: `${host.model.origin}/${id}/${root}`,
        models: [entry],
      }),
      routed({ agentRuntime: { id: runtime }, params }),
    ),
    id,
    ref: `${id}/${model.id}`,
  };
}

async function toolTurn(config, runtime) {
  const { api, model, thinkLevel } = config;
  const chat = await host.gateway.openChat();
  await chat.select(patches(config, runtime).ref, runtime);
  const takesLevel = await chat.patch({ thinkingLevel: thinkLevel }).then(
    () => true,
    () => false,
  );

  const thinks = model.reasoning && takesLevel && thinkLevel !== "off";
  const call = { id: "call1", name: "read", args: { path: "notes.txt" } };
  const reply = {
    call,
    reasoning: thinks ? "Let me look." : undefined,
    extra: { channel: "analysis" },
  };
  host.model.reset();
  if (model.compat.supportsTools !== false) host.model.enqueue(replyIn(api, reply));
  host.model.enqueue(replyIn(api, { text: "answer-1" }));
  const { text, error } = await chat.send("ask-1");
  const { requests } = host.model;
  expect
    .soft({ text, error }, `on ${runtime}: ${JSON.stringify(config)}`)
    .toEqual({ text: "answer-1" });
  expect(requests.map((request) => request.runtime)).not.toContain(
    RUNTIMES.find((other) => other !== runtime),
  );
  return { takesLevel, requests: requests.map(shapeOf) };
}

test.for(batches.map((batch) => [batch[0].index, batch]))(
  "drawn configs from number %i on send the same path, settings, cache marks and shapes",
  async ([, batch]) => {
    await writeFile(join(host.openclaw.workspace, "notes.txt"), "notes-1");
    const all = batch.flatMap((config) => RUNTIMES.map((runtime) => patches(config, runtime)));
    const removed = (key) => Object.fromEntries(all.map((each) => [each[key], null]));
    await configureForTest(host, all.map(({ add }) => add).reduce(mergePatch), {
      models: { providers: removed("id") },
      agents: { defaults: { models: removed("ref") } },
    });
    for (const config of batch) {
      const builtIn = await toolTurn(config, "openclaw");
      const ours = await toolTurn(config, "copilot");
      expect.soft(ours, JSON.stringify(config)).toEqual(builtIn);
    }
  },
);
