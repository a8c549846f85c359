// This package as last built, in the two forms that OpenClaw can install.
import { execFile } from "node:child_process";
import { cp, glob, mkdir, readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { promisify } from "node:util";

export const CHECKOUT = resolve(import.meta.dirname, "../..");
/** The package that `unit` and `library` tests load. `npm run quick` names its debug copy. */
export const PACKAGE = process.env.RIG_PACKAGE ?? CHECKOUT;

/** Writes the `npm pack` tarball into `dir` and returns its path. */
export async function packTarball(dir) {
  const args = ["pack", "--ignore-scripts", "--silent", "--pack-destination", dir];
  const { stdout } = await promisify(execFile)("npm", args, { cwd: CHECKOUT });
  return join(dir, stdout.trim().split("\n").at(-1));
}

/**
 * Copies the shipped files into `dir`, with the runtime package. Linking
 * the checkout itself would have OpenClaw copy all of it on every load.
 */
export async function stagePackage(dir) {
  const manifest = JSON.parse(await readFile(join(CHECKOUT, "package.json"), "utf8"));
  for await (const path of glob(["package.json", ...manifest.files], { cwd: CHECKOUT })) {
    await cp(join(CHECKOUT, path), join(dir, path), { recursive: true });
  }
  await mkdir(join(dir, "node_modules/@github"), { recursive: true });
  const runtimes = Object.keys(manifest.optionalDependencies).map((name) => `node_modules/${name}`);
  for await (const path of glob(runtimes, { cwd: CHECKOUT })) {
    await cp(join(CHECKOUT, path), join(dir, path), { recursive: true });
  }
  return dir;
}
