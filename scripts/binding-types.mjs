// The two files that are generated from Rust: `core.d.cts` from `src/api`, by ts-rs, and
// `lib/binding.d.cts` from `src/binding`, by napi.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cargo, TaskError } from "./command.mjs";

export async function writeBindingTypes() {
  for (const [file, text] of await generate()) writeFileSync(file, text);
}

export async function checkBindingTypes() {
  for (const [file, text] of await generate()) {
    if (readFileSync(file, "utf8") === text) continue;
    throw new TaskError(`${file} differs from the Rust source. Run \`npm run bindings\`.`);
  }
}

async function generate() {
  // Imported late: on a fresh clone, the task has only just installed them.
  const [{ generateTypeDef }, { format }] = await Promise.all([
    import("@napi-rs/cli"),
    import("oxfmt"),
  ]);
  // A new folder each time also has cargo expand the macros again.
  const typeDefDir = mkdtempSync(join(tmpdir(), "napi-types-"));
  try {
    const env = { NAPI_TYPE_DEF_TMP_FOLDER: typeDefDir };
    const core = await cargo(["run", "--quiet", "--example", "core-types"], { env, capture: true });
    const { dts } = await generateTypeDef({ typeDefDir, cwd: process.cwd() });
    const files = { "core.d.cts": core, "lib/binding.d.cts": importsOf(dts, core) + dts };
    const formatted = async ([file, text]) => [
      file,
      (await format(file, text, { printWidth: 100 })).code,
    ];
    return await Promise.all(Object.entries(files).map(formatted));
  } finally {
    rmSync(typeDefDir, { recursive: true });
  }
}

/** napi writes the names of our types, and does not know where they are declared. */
function importsOf(dts, core) {
  const declared = core.match(/(?<=^export (?:type|interface) )\w+/gm);
  const used = declared.filter((name) => new RegExp(`\\b${name}\\b`).test(dts));
  return `import type { ${used.join(", ")} } from "../core.cjs";
    import type { Callback } from "./callbacks.cjs";
    import type { Answer, Json } from "./wire.cjs";\n\n`;
}
