// Chooses the demo's model from its command line: scripted, unless a flag names a real one.
import { parseArgs } from "node:util";
import { provider } from "../__test__/rig/config.mjs";
import { GITHUB_TOKEN_VARIABLES } from "../__test__/rig/env.mjs";
import { startModel } from "../__test__/rig/model.mjs";
import { TaskError } from "./command.mjs";

export const USAGE = `Usage:
  npm start                                a scripted model; needs no account
  npm start -- --github [--model ID]       your Copilot subscription; token in GH_TOKEN
  npm start -- --base-url URL --model ID   your own endpoint; key, if any, in MODEL_API_KEY
               [--api NAME]                its OpenClaw API name (default openai-completions)`;

export const NOTES_FILE = "launch-notes.txt";

export function parseFlags() {
  const options = {
    github: { type: "boolean" },
    "base-url": { type: "string" },
    model: { type: "string" },
    api: { type: "string" },
    help: { type: "boolean", short: "h" },
  };
  try {
    return parseArgs({ options }).values;
  } catch (error) {
    throw new TaskError(`${error.message}\n${USAGE}`);
  }
}

export async function chooseModel({ github, "base-url": baseUrl, model, api }) {
  if (github && !baseUrl && !api) return subscription(model);
  if (baseUrl && model && !github) return ownEndpoint(baseUrl, model, api);
  if (github || baseUrl || model || api) throw new TaskError(USAGE);
  return scripted();
}

function subscription(model = "auto") {
  const variable = GITHUB_TOKEN_VARIABLES.find((name) => process.env[name]?.trim());
  if (!variable) {
    throw new TaskError(`--github needs a token in one of ${GITHUB_TOKEN_VARIABLES.join(", ")}.`);
  }
  return {
    ref: `github-copilot/${model}`,
    description: `${model}, on the Copilot subscription of the token in ${variable}`,
    online: true,
    env: { [variable]: process.env[variable] },
    config: {},
  };
}

function ownEndpoint(baseUrl, model, api = "openai-completions") {
  const settings = { api, apiKey: "${MODEL_API_KEY}", models: [{ id: model, name: model }] };
  return {
    ref: `demo/${model}`,
    description: `${model} at ${baseUrl}`,
    online: true,
    // OpenClaw wants a key even for an endpoint that takes none.
    env: { MODEL_API_KEY: process.env.MODEL_API_KEY || "none" },
    config: provider("demo", { baseUrl }, settings),
  };
}

async function scripted() {
  const model = await startModel();
  const typed = (text) => ({ text: text.split(/(?<= )/), delayMs: 90 });
  // The answers quote the request, so they show what really reached the model.
  const quote = (request, pattern) => request.text.match(pattern)?.[0] ?? "not in what I was sent";
  model.enqueue(
    { toolCalls: [{ name: "read", args: { path: NOTES_FILE } }] },
    (request) => typed(`I read the notes. The launch is ${quote(request, /on \w+ at \d\d:\d\d/)}.`),
    (request) =>
      typed(`From the notes that I read before: ${quote(request, /\w+ brings .*cake/)}.`),
  );
  return {
    ref: "demo/m1",
    description: "scripted, on loopback (for a real one: npm start -- --help)",
    config: provider("demo", model),
    close: model.close,
  };
}
