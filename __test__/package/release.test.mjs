// The workflow runs this file on each platform, with the binary that it is about to publish.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { readNapiConfig } from "@napi-rs/cli";
import { expect, onTestFinished, test } from "vitest";
import { readPlatforms } from "../../scripts/release.mjs";
import { CHECKOUT } from "../rig/package.mjs";
import { createProject } from "./project.mjs";
import { startRegistry } from "./registry.mjs";

test("npm installs a release with its platform package, and it runs with no Rust", async () => {
  const registry = await startRegistry();
  onTestFinished(registry.close);
  const project = await createProject(["@openclaw/copilot"], registry);

  expect(await readdir(project.packageDir)).not.toContainEqual(expect.stringMatching(/\.node$/));
  await expect(project.run("cargo", ["--version"])).rejects.toThrow("ENOENT");
  await project.expectExampleToRun();
});

test("each target has a platform package of this version, a build and a runtime", async () => {
  const { targets, packageJson } = await readNapiConfig(join(CHECKOUT, "package.json"));
  const { name, version, optionalDependencies, openclaw } = packageJson;
  const manifests = (await readPlatforms()).map(({ manifest }) => manifest);
  const workflow = await readFile(join(CHECKOUT, ".github/workflows/ci.yml"), "utf8");

  expect(manifests).toHaveLength(targets.length);
  for (const { triple, platformArchABI, platform, arch, abi } of targets) {
    const binary = `copilot.${platformArchABI}.node`;
    // No `engines`: npm would skip the package in silence on a Node that fails them.
    expect(manifests).toContainEqual({
      name: `${name}-${platformArchABI}`,
      version,
      description: expect.any(String),
      license: packageJson.license,
      os: [platform],
      cpu: [arch],
      libc: { gnu: ["glibc"], musl: ["musl"] }[abi],
      main: binary,
      files: [binary],
    });
    expect(workflow).toContain(`target: ${triple},`);
    expect(Object.keys(optionalDependencies)).toContain(
      `@github/copilot-sdk-${platform}${abi === "musl" ? abi : ""}-${arch}`,
    );
  }
  expect(openclaw.install.requiredPlatformPackages.toSorted()).toEqual(
    [...Object.keys(optionalDependencies), ...manifests.map(({ name }) => name)].toSorted(),
  );
});
