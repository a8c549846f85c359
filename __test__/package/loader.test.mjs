import { cp, mkdir, readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { platformName } from "../../dist/lib/platform.cjs";
import manifest from "../../package.json" with { type: "json" };
import { CHECKOUT } from "../rig/package.mjs";
import { scratchDir } from "../rig/scratch.mjs";

const PLATFORM = platformName();
const BINARY = `copilot.${PLATFORM}.node`;
const PLATFORM_PACKAGE = `@openclaw/copilot-${PLATFORM}`;
const RELEASED = JSON.stringify({
  ...manifest,
  optionalDependencies: { [PLATFORM_PACKAGE]: manifest.version },
});
const BUILD_HERE = "npm install && npm pack";
const INSTALL_BESIDE = `install ${PLATFORM_PACKAGE}@${manifest.version} beside it`;

/** The library's JavaScript with no binary, and `files` written over it. */
async function loadLibrary(files) {
  const dir = await scratchDir("loader");
  await cp(join(CHECKOUT, "dist/lib"), join(dir, "dist/lib"), { recursive: true });
  const all = { "package.json": JSON.stringify(manifest), ...files };
  for (const [path, content] of Object.entries(all)) {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    await writeFile(join(dir, path), content);
  }
  return createRequire(import.meta.url)(dir);
}

async function expectRefusal(files, problem, fix) {
  const library = await loadLibrary(files);
  const error = await library.createCopilotClientPool().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(library.CopilotError);
  expect(error.code).toBe("COPILOT_BINARY_MISSING");
  expect(error.message).toContain(problem);
  expect(error.message).toContain(fix);
}

test("with no binary the package still loads, and its first call says how to build one", () =>
  expectRefusal({}, `no binary for ${PLATFORM}.`, BUILD_HERE));

test("a tarball packed on another platform names the binary that it has", () =>
  expectRefusal(
    { "copilot.freebsd-x64.node": "" },
    `no binary for ${PLATFORM}, only copilot.freebsd-x64.node`,
    BUILD_HERE,
  ));

test("a file that is no binary is refused with the system's reason", () =>
  expectRefusal({ [BINARY]: "Not a library. ".repeat(99) }, "binary does not load (", BUILD_HERE));

test.runIf(process.platform === "linux")("a binary for another processor is refused", async () => {
  const [MACHINE_OFFSET, RISC_V] = [18, 243];
  const elf = await readFile(join(CHECKOUT, BINARY));
  elf.writeUInt16LE(RISC_V, MACHINE_OFFSET);
  await expectRefusal({ [BINARY]: elf }, `its ${PLATFORM} binary does not load`, BUILD_HERE);
});

test("a release installed without optional dependencies names the package that it lacks", () =>
  expectRefusal(
    { "package.json": RELEASED },
    `${PLATFORM_PACKAGE} is not installed`,
    INSTALL_BESIDE,
  ));

test("a platform package of another version is refused", () =>
  expectRefusal(
    {
      "package.json": RELEASED,
      [`node_modules/${PLATFORM_PACKAGE}/package.json`]: '{ "version": "0.0.1" }',
    },
    `is 0.0.1, not ${manifest.version}`,
    INSTALL_BESIDE,
  ));
