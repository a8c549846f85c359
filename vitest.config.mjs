import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { PACKAGE } from "./__test__/rig/package.mjs";

/** Each worker keeps its modules, so that its files share one gateway. */
const SHARING_A_GATEWAY = { isolate: false };

const slowProject = (name, settings) => ({
  extends: true,
  test: {
    name,
    include: [`__test__/${name}/*.test.mjs`],
    // A gateway takes over 1 GB.
    maxWorkers: 2,
    testTimeout: 180_000,
    hookTimeout: 300_000,
    ...settings,
  },
});

export default defineConfig({
  resolve: {
    alias: [
      { find: /^@openclaw\/copilot$/, replacement: `${PACKAGE}/dist/lib/index.cjs` },
      { find: /^(\.\.\/)+dist\//, replacement: `${PACKAGE}/dist/` },
    ],
  },
  test: {
    globalSetup: "__test__/rig/global-setup.mjs",
    // The default leaves one core idle, and these tests spend much of their time waiting.
    maxWorkers: availableParallelism(),
    // Node itself loads the built package, as it does for users.
    server: { deps: { external: [/\/dist\//, /\.node$/] } },
    projects: [
      {
        extends: true,
        test: { name: "unit", include: ["__test__/unit/**/*.test.mjs"], testTimeout: 60_000 },
      },
      {
        extends: true,
        test: {
          name: "library",
          include: ["__test__/library/**/*.test.mjs"],
          testTimeout: 30_000,
          hookTimeout: 30_000,
        },
      },
      slowProject("host", { ...SHARING_A_GATEWAY, sequence: { groupOrder: 1 } }),
      slowProject("package", { sequence: { groupOrder: 2 } }),
      // Many of these scenarios race a turn, so their gateway has the cores to itself.
      slowProject("parity", { ...SHARING_A_GATEWAY, maxWorkers: 1, sequence: { groupOrder: 3 } }),
      slowProject("installs", { sequence: { groupOrder: 4 }, testTimeout: 600_000 }),
    ],
  },
});
