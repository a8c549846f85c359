import * as harness from "openclaw/plugin-sdk/agent-harness-runtime";
import { newest } from "./versions.js";

const build = newest(
  harness,
  "buildWatchedSessionsHarnessContext",
  "prepareWatchedSessionsHarnessContext",
);

/** Only the successor takes `assertCurrent`. */
export async function describeWatchedSessions(
  query: Parameters<typeof build>[0] & { assertCurrent(): void },
): Promise<string | undefined> {
  return build(query);
}
