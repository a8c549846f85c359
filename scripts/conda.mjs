// Fetches programs from conda-forge into `.cache/`, so that a new machine needs only micromamba.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { run, step } from "./command.mjs";

export function condaPrefix(name) {
  return fileURLToPath(new URL(`../.cache/${name}`, import.meta.url));
}

export function condaNodeDir(name) {
  return process.platform === "win32" ? condaPrefix(name) : join(condaPrefix(name), "bin");
}

/** Replaces `.cache/<name>`. `request` is what `micromamba create` takes: packages and flags. */
export function fetchFromConda(name, request, ifMissing) {
  const prefix = condaPrefix(name);
  rmSync(prefix, { recursive: true, force: true });
  const where = ["--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
  return step(`Fetching .cache/${name} from conda-forge`, () =>
    run("micromamba", ["create", "--yes", "--quiet", ...where, ...request], { ifMissing }),
  );
}
