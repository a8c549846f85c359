// `lib/binding.d.cts` is what napi generates from `src/binding`.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cargo, TaskError } from "./command.mjs";

const FILE = "lib/binding.d.cts";

export async function writeBindingTypes() {
  writeFileSync(FILE, await generate());
}

export async function checkBindingTypes() {
  if (readFileSync(FILE, "utf8") === (await generate())) return;
  throw new TaskError(`${FILE} differs from src/binding. Run \`npm run bindings\`.`);
}

/** `napi build` would compile everything anew, though expanding the macros is enough. */
async function generate() {
  // Imported late: on a fresh clone, the task has only just installed it.
  const { generateTypeDef } = await import("@napi-rs/cli");
  // A new folder each time also has cargo expand the macros again.
  const typeDefDir = mkdtempSync(join(tmpdir(), "napi-types-"));
  try {
    await cargo(["check", "--quiet"], { env: { NAPI_TYPE_DEF_TMP_FOLDER: typeDefDir } });
    const { dts } = await generateTypeDef({ typeDefDir, cwd: process.cwd() });
    return dts;
  } finally {
    rmSync(typeDefDir, { recursive: true });
  }
}
