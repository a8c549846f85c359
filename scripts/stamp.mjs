// Skips work whose inputs and outputs are as it last left them.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const STAMPS = ".cache/stamps";

export async function unlessUpToDate(name, { inputs, outputs }, work) {
  const file = join(STAMPS, name);
  // Taken before the work, so that an edit made meanwhile counts as new next time.
  const inputDigest = digest(inputs);
  const stamp = () => `${inputDigest} ${digest(outputs)}`;
  if (existsSync(file) && readFileSync(file, "utf8") === stamp()) return;
  await work();
  mkdirSync(STAMPS, { recursive: true });
  writeFileSync(file, stamp());
}

function digest(paths) {
  const hash = createHash("sha256");
  for (const file of paths.flatMap(filesIn)) hash.update(`${file}\0`).update(readFileSync(file));
  return hash.digest("hex");
}

function filesIn(path) {
  if (!existsSync(path)) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .toSorted()
    .flatMap((name) => filesIn(join(path, name)));
}
