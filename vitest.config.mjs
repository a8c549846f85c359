import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { PACKAGE } from "./__test__/rig/package.mjs";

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
      {
        extends: true,
        test: {
          name: "host",
          include: ["__test__/{host,parity}/**/*.test.mjs"],
          // One worker that keeps its modules, so that all files share one gateway.
          isolate: false,
          maxWorkers: 1,
          sequence: { groupOrder: 1 },
          testTimeout: 180_000,
          hookTimeout: 300_000,
        },
      },
      {
        extends: true,
        test: {
          name: "package",
          include: ["__test__/package/*.test.mjs"],
          maxWorkers: 1,
          sequence: { groupOrder: 2 },
          testTimeout: 180_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
