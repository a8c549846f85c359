// Packs what a release publishes: one package for each binary that lies in the checkout, and a
// main package that holds no binary and depends on them.
import { cp, mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { run } from "./command.mjs";

const CHECKOUT = fileURLToPath(new URL("..", import.meta.url));
const NOTICES = "THIRD-PARTY-NOTICES.txt";

/** Resolves with each `{ manifest, tarball }`, in the order of publishing: the main package last. */
export async function packRelease(destination, notices) {
  await mkdir(destination, { recursive: true });
  const present = await readdir(CHECKOUT);
  const platforms = await readPlatforms();
  const packed = [];
  for (const { dir, manifest } of platforms) {
    if (!present.includes(manifest.main)) continue;
    packed.push(
      await pack(manifest, [manifest.main, join(dir, "README.md")], destination, notices),
    );
  }
  const main = mainManifest(await readManifest("."), platforms);
  const files = [...main.files, ...present.filter((name) => name === "README.md")];
  return [...packed, await pack(main, files, destination)];
}

export async function readPlatforms() {
  const dirs = (await readdir(join(CHECKOUT, "npm"))).map((name) => join("npm", name));
  return Promise.all(dirs.map(async (dir) => ({ dir, manifest: await readManifest(dir) })));
}

/** The committed manifest cannot list the platform packages: unpublished ones break `npm ci`. */
function mainManifest(committed, platforms) {
  const { scripts: _, devDependencies: _dev, allowScripts: _allowed, ...manifest } = committed;
  const pins = platforms.map(({ manifest: { name, version } }) => [name, version]);
  return {
    ...manifest,
    files: manifest.files.filter((pattern) => !pattern.endsWith(".node")),
    optionalDependencies: { ...manifest.optionalDependencies, ...Object.fromEntries(pins) },
  };
}

async function pack(manifest, files, destination, notices) {
  const stage = await mkdtemp(join(destination, "stage-"));
  try {
    for (const file of [...files, "LICENSE"]) {
      await cp(join(CHECKOUT, file), join(stage, basename(file)), { recursive: true });
    }
    const published = { ...manifest, repository: workflowRepository() };
    if (notices) {
      await writeFile(join(stage, NOTICES), notices);
      published.files = [...manifest.files, NOTICES];
    }
    await writeFile(join(stage, "package.json"), `${JSON.stringify(published, null, 2)}\n`);
    const name = (await run("npm", ["pack", "--silent"], { cwd: stage, capture: true })).trim();
    await rename(join(stage, name), join(destination, name));
    return { manifest: published, tarball: join(destination, name) };
  } finally {
    await rm(stage, { recursive: true });
  }
}

/** npm accepts provenance only from the repository that the manifest names. */
function workflowRepository() {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: name } = process.env;
  return server && name ? { type: "git", url: `git+${server}/${name}.git` } : undefined;
}

async function readManifest(dir) {
  return JSON.parse(await readFile(join(CHECKOUT, dir, "package.json"), "utf8"));
}
