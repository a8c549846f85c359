// Another plugin's harness, built on `runCopilotAttempt` with the options that OpenClaw never sets.
import { createRequire } from "node:module";
import { note } from "./record.mjs";

export const wrappedHarness = {
  id: "wrapped",
  label: "Wrapped",
  autoSelection: { providerIds: [] },
  conversationToolPolicySupport: "exact",
  supports: ({ requestedRuntime }) => ({ supported: requestedRuntime === "wrapped" }),
  async runAttempt(params) {
    const require = createRequire(process.env.RIG_PACKAGE_JSON);
    const { runCopilotAttempt } = require("@openclaw/copilot/harness");
    return runCopilotAttempt({
      ...params,
      copilotHome: `${params.agentDir}/wrapped`,
      reasoningEffort: "low",
      hooksConfig: { onUserPromptSubmitted: ({ prompt }) => note("native hook", { prompt }) },
      captureRuntimeArtifact: true,
      ...(params.prompt.includes("another runtime") && {
        expectedRuntimeArtifact: { id: "other", fingerprint: "other" },
      }),
    }).then((result) => {
      note("artifact", result.runtimeArtifact);
      return result;
    });
  },
};
