// Fetches llama.cpp, Ollama and a small model into `.cache/`, for __test__/rig/real-servers.mjs.
import { createHash } from "node:crypto";
import { createWriteStream, existsSync, readdirSync } from "node:fs";
import { copyFile, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import * as rig from "../__test__/rig/real-servers.mjs";
import { scratchDir } from "../__test__/rig/scratch.mjs";
import { run, step, TaskError } from "./command.mjs";
import { condaPrefix, fetchFromConda } from "./conda.mjs";
import { unlessUpToDate } from "./stamp.mjs";

// Each gets a prefix of its own: in a shared one, Ollama loads llama.cpp's libggml and crashes.
const SERVER_VERSIONS = { "llama.cpp": "9222", ollama: "0.24.0" };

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

/** Ollama's import writes a GGUF file that llama-server reads too, so no Python is needed. */
async function convert(source) {
  const modelfile = join(source, "Modelfile");
  const lines = [
    "FROM .",
    `TEMPLATE """${await readFile(rig.OLLAMA_TEMPLATE, "utf8")}"""`,
    "PARAMETER temperature 0",
    "PARAMETER num_thread 1",
  ];
  await writeFile(modelfile, lines.join("\n"));

  await rm(rig.OLLAMA_STORE, { recursive: true, force: true });
  const { env, stop } = await rig.startOllama();
  try {
    const ollama = (...args) => run(rig.OLLAMA, args, { env, capture: true });
    await ollama("create", rig.REAL_MODEL, "--quantize", "q8_0", "--file", modelfile);
    const [, blob] = (await ollama("show", rig.REAL_MODEL, "--modelfile")).match(/^FROM (.+)$/m);
    await copyFile(blob, rig.MODEL_FILE);
  } finally {
    await stop();
  }
}
