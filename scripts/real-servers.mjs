// Fetches llama.cpp, Ollama and a small model into `.cache/`, for __test__/rig/real-servers.mjs.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { createWriteStream, existsSync, readdirSync } from "node:fs";
import { mkdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import * as rig from "../__test__/rig/real-servers.mjs";
import { scratchDir } from "../__test__/rig/scratch.mjs";
import { step, TaskError } from "./command.mjs";
import { condaPrefix, fetchFromConda } from "./conda.mjs";
import { unlessUpToDate } from "./stamp.mjs";

// Each gets a prefix of its own: in a shared one, Ollama loads llama.cpp's libggml and crashes.
const SERVER_VERSIONS = { "llama.cpp": "9222", ollama: "0.24.0" };
const QUANTIZE = join(condaPrefix("llama.cpp"), "bin/llama-quantize");

const REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct";
const WEIGHTS = "model.safetensors";
const WEIGHTS_SHA256 = "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c";
const FILES = [
  WEIGHTS,
  "config.json",
  "generation_config.json",
  "special_tokens_map.json",
  "tokenizer.json",
  "tokenizer_config.json",
];

try {
  await fetchAll();
} catch (error) {
  if (!(error instanceof TaskError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}

async function fetchAll() {
  for (const [name, version] of Object.entries(SERVER_VERSIONS)) {
    if (isInstalled(name, version)) continue;
    const ifMissing = `Fetching ${name} needs micromamba, which is not on PATH.`;
    await fetchFromConda(name, [`${name}=${version}=cpu*`], ifMissing);
  }
  const files = {
    inputs: ["scripts/real-servers.mjs", rig.OLLAMA_TEMPLATE],
    outputs: [rig.MODEL_FILE, join(rig.OLLAMA_STORE, "manifests")],
  };
  await unlessUpToDate("real-model", files, async () => {
    const source = await scratchDir("model");
    try {
      await step(`Fetching ${REPOSITORY} from Hugging Face`, () => download(source));
      await step("Converting the model", () => convert(source));
    } finally {
      await rm(source, { recursive: true });
    }
  });
}

function isInstalled(name, version) {
  const records = join(condaPrefix(name), "conda-meta");
  const isRecord = (file) => file.startsWith(`${name}-${version}-`);
  return existsSync(records) && readdirSync(records).some(isRecord);
}

async function download(dir) {
  for (const file of FILES) {
    const url = `https://huggingface.co/${REPOSITORY}/resolve/main/${file}`;
    const response = await fetch(url).catch((error) => {
      throw new TaskError(`Cannot fetch ${url}: ${error.cause?.message ?? error.message}`);
    });
    if (!response.ok) throw new TaskError(`Cannot fetch ${url}: status ${response.status}`);
    await pipeline(response.body, createWriteStream(join(dir, file)));
  }
  const weights = await readFile(join(dir, WEIGHTS));
  if (createHash("sha256").update(weights).digest("hex") !== WEIGHTS_SHA256) {
    throw new TaskError(`The weights of ${REPOSITORY} are not those that the tests were made for.`);
  }
}

/** Ollama's import writes a GGUF file that llama.cpp reads too, so no Python is needed. */
async function convert(source) {
  const imported = await addToOllama(join(source, "store"), source, ["FROM ."]);
  await mkdir(dirname(rig.MODEL_FILE), { recursive: true });
  // The import names the wrong pre-tokenizer, with which the model garbles JSON.
  const mend = ["--override-kv", "tokenizer.ggml.pre=str:smollm"];
  await runQuietly(QUANTIZE, [...mend, imported, rig.MODEL_FILE, "Q8_0"]);

  await rm(rig.OLLAMA_STORE, { recursive: true, force: true });
  await addToOllama(rig.OLLAMA_STORE, source, [
    // Ollama refuses a path through a symbolic link.
    `FROM ${await realpath(rig.MODEL_FILE)}`,
    `TEMPLATE """${await readFile(rig.OLLAMA_TEMPLATE, "utf8")}"""`,
    "PARAMETER temperature 0",
    "PARAMETER num_thread 1",
    // The model rambles, and OpenClaw does not send Ollama a model's `maxTokens`.
    "PARAMETER num_predict 40",
  ]);
}

/** Returns the path of the GGUF file in the store. */
async function addToOllama(store, cwd, modelfileLines) {
  await writeFile(join(cwd, "Modelfile"), modelfileLines.join("\n"));
  const { env, stop } = await rig.startOllama({ store });
  const ollama = (...args) => runQuietly(rig.OLLAMA, args, { env, cwd });
  try {
    await ollama("create", rig.REAL_MODEL);
    return (await ollama("show", rig.REAL_MODEL, "--modelfile")).match(/^FROM (.+)$/m)[1];
  } finally {
    await stop();
  }
}

/** These programs print hundreds of lines of progress, which matter only if they fail. */
async function runQuietly(program, args, options) {
  const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
    throw new TaskError(error.message);
  });
  return stdout;
}
