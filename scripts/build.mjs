// Builds what the package ships: this platform's release binary, and dist/.
import { copyFileSync, cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cargo, run, step } from "./command.mjs";
import { unlessUpToDate } from "./stamp.mjs";

/** A copy of the package with a debug binary. The checkout itself holds only release binaries. */
export const DEBUG_PACKAGE = ".cache/debug";

export async function build() {
  await compileTypeScript();
  const { platformName } = await import("../dist/lib/platform.cjs");
  const inputs = ["Cargo.toml", "Cargo.lock", "build.rs", "src"];
  // The stamp lets an up-to-date checkout start at once, and without Rust.
  await unlessUpToDate("addon", { inputs, outputs: [`copilot.${platformName()}.node`] }, () =>
    step("Building the Rust core (minutes, the first time)", () => napiBuild(["--release"])),
  );
}

export async function buildDebugPackage() {
  // With `--tests`, cargo compiles the addon and the Rust tests at once, from the same dependencies.
  const args = ["--output-dir", DEBUG_PACKAGE, "--", "--lib", "--tests"];
  await Promise.all([step("Building a debug core", () => napiBuild(args)), compileTypeScript()]);
  for (const path of ["package.json", "dist"]) {
    rmSync(join(DEBUG_PACKAGE, path), { recursive: true, force: true });
    cpSync(path, join(DEBUG_PACKAGE, path), { recursive: true });
  }
}

/** napi always names its target. Naming the same one has cargo reuse what napi compiled. */
export function testRust() {
  return cargo(["test", "--quiet", "--target", "host-tuple"]);
}

/** napi replaces the binary by a rename, so a process that has the old one loaded keeps running. */
async function napiBuild(args) {
  // Without Rust, this fails with advice on installing it.
  await cargo(["--version"], { capture: true });
  // Captured, since `npm pack` owns stdout.
  await run("napi", ["build", "--platform", "--binary-only", ...args], { capture: true });
}

export function compileTypeScript() {
  const inputs = [
    "lib",
    "plugin",
    "doctor-contract-api.ts",
    "index.d.ts",
    "core.d.cts",
    "tsconfig.json",
    "package-lock.json",
  ];
  return unlessUpToDate("typescript", { inputs, outputs: ["dist"] }, async () => {
    // tsc leaves the output of deleted sources behind, and it would be packed.
    rmSync("dist", { recursive: true, force: true });
    await step("Compiling TypeScript", () => run("tsc", []));
    // The documented types, in the module format of the code, serve `import` and `require` alike.
    copyFileSync("index.d.ts", "dist/lib/index.d.cts");
    copyFileSync("core.d.cts", "dist/lib/core.d.cts");
  });
}
