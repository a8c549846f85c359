// This package as last built, in the two forms that OpenClaw can install.
import { execFile } from "node:child_process";
import { cp, glob, readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

export const CHECKOUT = resolve(import.meta.dirname, "../..");
/** The package under test. `npm run quick` names its debug copy. */
export const PACKAGE = process.env.RIG_PACKAGE ?? CHECKOUT;

export const PLATFORM = `${process.platform}-${process.arch}`;
export const RUNTIME_PACKAGE = join("node_modules", "@github", `copilot-sdk-${PLATFORM}`);

/** Writes the `npm pack` tarball into `dir` and returns its path. */
export async function packTarball(dir) {
  const args = ["pack", "--ignore-scripts", "--silent", "--pack-destination", dir];
  const { stdout } = await promisify(execFile)("npm", args, { cwd: CHECKOUT });
  return join(dir, stdout.trim().split("\n").at(-1));
}

/** Copies the shipped files into `dir`. OpenClaw would copy all of a linked checkout on every load. */
export async function stagePackage(dir) {
  const manifest = JSON.parse(await readFile(join(PACKAGE, "package.json"), "utf8"));
  for await (const path of glob(["package.json", ...manifest.files], { cwd: PACKAGE })) {
    await cp(join(PACKAGE, path), join(dir, path), { recursive: true });
  }
  return dir;
}
