// The facts that change between turns or chats. They are sent with the user's message, so that all
// chats share a cached system prompt.
import type { Run } from "../attempt/scope.js";
import { OPTIONAL } from "../openclaw/optional.js";
import { formatZonedTimestamp } from "../openclaw/transcript.js";
import { joinSections } from "./sections.js";

const SYSTEM_TIME_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;
const ULTRA =
  "For this turn, run independent parts of the work in subagents side by side, and combine their results.";

export async function buildTurnContext(run: Run, toolNames: string[]): Promise<string> {
  const { attempt, workspace } = run;
  const { config, hostCapabilities, sessionKey, runtimeContextFragments = [] } = attempt;
  const watched = await (
    await OPTIONAL.watchedSessions.load()
  )?.describeWatchedSessions({
    config,
    sessionKey,
    sandboxed: workspace.sandbox !== undefined,
    toolNames,
    assertCurrent: hostCapabilities.assertActive,
  });
  return joinSections([
    factsOfTurn(run),
    attempt.thinkLevel === "ultra" && toolNames.includes("sessions_spawn") && ULTRA,
    watched,
    ...runtimeContextFragments.map(({ kind, text }) =>
      kind === "runtime-instruction" ? text : `Quoted, for information: ${JSON.stringify(text)}`,
    ),
    attempt.currentInboundContext?.text,
  ]);
}

function factsOfTurn({ attempt, workspace }: Run): string {
  const { bashElevated: elevated, config, reasoningLevel = "off", sessionKey } = attempt;
  const timeZone = config?.agents?.defaults?.userTimezone ?? SYSTEM_TIME_ZONE;
  const now = formatZonedTimestamp(new Date(), { timeZone, displayWeekday: true });
  const computer = attempt.hostCapabilities.activeComputerContext?.();
  const facts = [
    now && `Local time: ${now} (${timeZone})`,
    sessionKey && `Session: ${JSON.stringify(sessionKey)}`,
    !computer?.endsWith("unknown") && computer,
    reasoningLevel !== "off" && `The user sees your reasoning (/reasoning ${reasoningLevel}).`,
    workspace.sandbox &&
      elevated?.enabled &&
      `Elevated commands: ${elevated.allowed ? elevated.defaultLevel : "not allowed"}`,
  ];
  return facts.filter(Boolean).join("\n");
}
