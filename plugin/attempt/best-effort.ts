import { embeddedAgentLog, formatErrorMessage } from "openclaw/plugin-sdk/agent-harness-runtime";

/** Runs a step whose failure must not fail the turn, such as a preview. Returns whether it worked. */
export async function bestEffort(step: () => unknown): Promise<boolean> {
  try {
    await step();
    return true;
  } catch (error) {
    embeddedAgentLog.warn(`A step beside the Copilot turn failed: ${formatErrorMessage(error)}`);
    return false;
  }
}
