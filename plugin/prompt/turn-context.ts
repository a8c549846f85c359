// The facts that change between turns, which are sent with the user's message.
import { buildTemporalContextText } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Run } from "../attempt/scope.js";
import { buildWatchedSessionsHarnessContext } from "../openclaw/attempt.js";
import { joinSections } from "./system.js";

export function buildTurnContext({ attempt, workspace }: Run, toolNames: string[]): string {
  const { config, sessionKey, runtimeContextFragments = [] } = attempt;
  return joinSections([
    buildTemporalContextText({
      configuredTimezone: config?.agents?.defaults?.userTimezone,
      sessionStatusAvailable: toolNames.includes("session_status"),
    }),
    buildWatchedSessionsHarnessContext({
      config,
      sessionKey,
      sandboxed: workspace.sandbox !== undefined,
      toolNames,
    }),
    ...runtimeContextFragments.map(({ kind, text }) =>
      kind === "runtime-instruction" ? text : `Quoted, for information: ${JSON.stringify(text)}`,
    ),
    attempt.currentInboundContext?.text,
  ]);
}
