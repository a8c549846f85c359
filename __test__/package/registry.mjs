// This checkout as a release would publish it, served for the `@openclaw` scope on loopback.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { packRelease } from "../../scripts/release.mjs";
import { listen } from "../rig/loopback.mjs";
import { scratchDir } from "../rig/scratch.mjs";

/** `env` is that of a user who has this registry and no Rust. */
export async function startRegistry() {
  const files = new Map();
  const server = createServer((request, response) => {
    const file = files.get(decodeURIComponent(request.url));
    // Another run may serve other bytes from the same port.
    response.writeHead(file ? 200 : 404, { "cache-control": "no-store" }).end(file);
  });
  const { port, close } = await listen(server);
  const origin = `http://127.0.0.1:${port}`;

  const packages = await packRelease(await scratchDir("release"));
  for (const { manifest, tarball } of packages) {
    const { name, version } = manifest;
    const bytes = await readFile(tarball);
    const integrity = `sha512-${createHash("sha512").update(bytes).digest("base64")}`;
    const dist = { tarball: `${origin}/${name}.tgz`, integrity };
    const versions = { [version]: { ...manifest, dist } };
    files.set(`/${name}`, JSON.stringify({ name, "dist-tags": { latest: version }, versions }));
    files.set(`/${name}.tgz`, bytes);
  }
  return {
    mainTarball: packages.at(-1).tarball,
    env: { "npm_config_@openclaw:registry": origin, PATH: pathWithoutRust() },
    close,
  };
}

function pathWithoutRust() {
  const hasRust = (dir) => ["cargo", "cargo.exe"].some((name) => existsSync(join(dir, name)));
  return process.env.PATH.split(delimiter)
    .filter((dir) => !hasRust(dir))
    .join(delimiter);
}
