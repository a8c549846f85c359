// Another plugin's harness, built on `runCopilotAttempt` with the options that OpenClaw never sets.
// `witness.wrap` adds to them until the test ends: fields of the attempt, and `pool` for its pool.
import { createRequire } from "node:module";
import { note, record } from "./record.mjs";

/** The running attempt's handle, where all loads can reach it. */
const active = (globalThis[Symbol.for("witness.active")] ??= {});

const loadHarness = () => createRequire(process.env.RIG_PACKAGE_JSON)("@openclaw/copilot/harness");

export const wrappedHarness = {
  id: "wrapped",
  label: "Wrapped",
  autoSelection: { providerIds: [] },
  conversationToolPolicySupport: "exact",
  supports: ({ requestedRuntime }) => ({ supported: requestedRuntime === "wrapped" }),
  async runAttempt(params) {
    const { LazyPool, runCopilotAttempt } = loadHarness();
    const { pool: poolOptions, permission, ...fields } = wrapping();
    const pool = poolOptions && new LazyPool(poolOptions);
    const attempt = {
      ...params,
      copilotHome: `${params.agentDir}/wrapped`,
      reasoningEffort: "low",
      hooksConfig: { onUserPromptSubmitted: ({ prompt }) => note("native hook", { prompt }) },
      captureRuntimeArtifact: true,
      replyOperation: { attachBackend: (handle) => (active.handle = handle) },
      ...(params.prompt.includes("another runtime") && {
        expectedRuntimeArtifact: { id: "other", fingerprint: "other" },
      }),
      ...(permission && askingPermission(permission)),
      ...fields,
    };
    try {
      const result = await runCopilotAttempt(attempt, { pool });
      note("artifact", result.runtimeArtifact);
      return result;
    } finally {
      await pool?.dispose();
    }
  },
};

/** Steers the running attempt. A `revoked` sender loses the right just after handing it over. */
export function steer({ text, revoked }) {
  let current = true;
  const assertCurrent = () => {
    if (!current) throw new Error("The sender may no longer steer");
  };
  const queued = active.handle.messageInjectionV2.queueMessage(
    text,
    { waitForTranscriptCommit: revoked },
    assertCurrent,
    "source-bound",
  );
  current = !revoked;
  return queued;
}

/** Does what OpenClaw does when its transaction fails after the harness has committed. */
export function rollBackDeletion(config, session) {
  const harness = loadHarness().createCopilotAgentHarness({ config });
  return harness.withSessionDeletion({ ...session, assertCurrent() {} }, async (deletion) => {
    deletion.commit();
    deletion.rollback();
  });
}

function wrapping() {
  return record.findLast(({ kind }) => kind === "wrap")?.options ?? {};
}

/** Has the runtime ask before each tool. Without an `answer`, there is no policy. */
function askingPermission({ answer }) {
  return {
    hooksConfig: { onPreToolUse: () => ({ permissionDecision: "ask" }) },
    permissionPolicy: answer && (() => ({ kind: answer })),
  };
}
