// A config of its own, so that `npm test` needs no model and no server.
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "__test__/rig/global-setup.mjs",
    include: ["__test__/real/*.test.mjs"],
    reporters: ["verbose"],
    testTimeout: 900_000,
    hookTimeout: 300_000,
  },
});
