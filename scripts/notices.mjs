// The licences of the crates in our binary, which they ask to be passed on with it.
import { readdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cargo } from "./command.mjs";

export async function thirdPartyNotices() {
  const args = ["metadata", "--locked", "--format-version=1"];
  const { packages } = JSON.parse(await cargo(args, { capture: true }));
  const cratesByText = new Map();
  for (const { name, version, license, authors, manifest_path: manifest } of packages.filter(
    ({ source }) => source,
  )) {
    const files = (await readdir(dirname(manifest), { withFileTypes: true })).filter(
      (file) => file.isFile() && /^(licen[cs]e|notice|copying)/i.test(file.name),
    );
    const texts = await Promise.all(
      files.map((file) => readFile(join(file.parentPath, file.name), "utf8")),
    );
    for (const text of texts.length > 0
      ? texts
      : [`Licensed under ${license}. ${authors.join(", ")}`]) {
      cratesByText.set(text, [...(cratesByText.get(text) ?? []), `${name} ${version}`]);
    }
  }
  return [...cratesByText]
    .map(([text, crates]) => `==== ${crates.join(", ")}\n\n${text}\n`)
    .join("\n");
}
