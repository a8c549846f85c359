// Builds what the package ships: this platform's release binary, and dist/.
import { copyFileSync, renameSync, rmSync } from "node:fs";
import { cargo, run, step } from "./command.mjs";
import { unlessUpToDate } from "./stamp.mjs";

export async function build() {
  await compileTypeScript();
  await buildAddon();
}

async function buildAddon() {
  const { platformName } = await import("../dist/lib/platform.cjs");
  const addon = `copilot.${platformName()}.node`;
  const files = { inputs: ["Cargo.toml", "Cargo.lock", "build.rs", "src"], outputs: [addon] };
  return unlessUpToDate("addon", files, async () => {
    const messages = await step("Building the Rust core (minutes, the first time)", () =>
      cargo(["build", "--release", "--message-format=json-render-diagnostics"], { capture: true }),
    );
    // Overwriting the file in place would crash any process that has it loaded.
    const draft = `${addon}.${process.pid}.tmp`;
    copyFileSync(builtLibrary(messages), draft);
    renameSync(draft, addon);
  });
}

function builtLibrary(cargoMessages) {
  return cargoMessages
    .trim()
    .split("\n")
    .flatMap((line) => JSON.parse(line).filenames ?? [])
    .findLast((file) => /openclaw_copilot\.(so|dylib|dll)$/.test(file));
}

export function compileTypeScript() {
  const inputs = [
    "lib",
    "plugin",
    "doctor-contract-api.ts",
    "index.d.ts",
    "tsconfig.json",
    "package-lock.json",
  ];
  return unlessUpToDate("typescript", { inputs, outputs: ["dist"] }, async () => {
    // tsc leaves the output of deleted sources behind, and it would be packed.
    rmSync("dist", { recursive: true, force: true });
    await step("Compiling TypeScript", () => run("tsc", []));
    // The documented types, in the module format of the code, serve `import` and `require` alike.
    copyFileSync("index.d.ts", "dist/lib/index.d.cts");
  });
}
