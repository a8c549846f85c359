// The callbacks of one turn or compaction.
import { setMaxListeners } from "node:events";
import type { Transcript, TranscriptExtras, TurnCallbacks } from "../core.cjs";
import type * as Api from "../index.js";
import { type Callback, serve } from "./callbacks.cjs";
import { describe, invalidInput } from "./error.cjs";
import { runTool } from "./tools.cjs";
import { requireFunctions } from "./wire.cjs";

export const rejectAllPolicy: Api.PermissionPolicy = () => ({
  kind: "reject",
  feedback: "OpenClaw's own tools are the only ones allowed.",
});

type CallerCallbacks = Pick<
  Api.TurnRequest,
  "tools" | "transcript" | "onEvent" | "onQuestion" | "permissionPolicy" | "hooksConfig" | "signal"
>;

export function serveTurn(
  given: CallerCallbacks,
  onLog: Api.NetworkOptions["onLog"],
): Callback<TurnCallbacks & Partial<Transcript & TranscriptExtras>> {
  requireFunctions(given, ["onEvent", "onQuestion", "permissionPolicy"]);
  const tools = [...(given.tools ?? [])];
  const stop = new AbortController();
  // Every running tool may listen.
  setMaxListeners(0, stop.signal);
  // The core calls `cancel` some time after the caller's signal fires, and no tool may start in between.
  const toolSignal = (): AbortSignal => (given.signal?.aborted ? given.signal : stop.signal);
  return serve<TurnCallbacks & Partial<Transcript & TranscriptExtras>>({
    ...(given.transcript && transcriptMethods(given.transcript)),
    async events(events) {
      for (const event of events) {
        try {
          await given.onEvent?.(event);
        } catch (thrown) {
          onLog?.("warn", `\`onEvent\` failed: ${describe(thrown)}`);
        }
      }
    },
    runTool: (index, callId, args) => runTool(tools[index]!, callId, args, toolSignal()),
    cancel: () => stop.abort(given.signal?.reason),
    ask: (question) => given.onQuestion?.(question, toolSignal()),
    permit: (request) =>
      (given.permissionPolicy ?? rejectAllPolicy)(request as Api.PermissionRequest),
    hook(name, input, sessionId) {
      const hook = `on${name.charAt(0).toUpperCase()}${name.slice(1)}` as keyof Api.NativeHooks;
      return given.hooksConfig?.[hook]?.(
        asSdkHookInput(input as Record<string, unknown>) as never,
        { sessionId },
      );
    },
  });
}

function transcriptMethods(transcript: Api.Transcript): Transcript & TranscriptExtras {
  const missing = (["append", "read", "cursor", "isCurrent"] as const).find(
    (name) => typeof transcript[name] !== "function",
  );
  if (missing) throw invalidInput(`\`transcript.${missing}\` must be a function.`);
  return {
    append: async (messages, snapshot) =>
      void (await transcript.append(messages, snapshot ?? undefined)),
    appendSummary: (summary) => transcript.appendSummary?.(summary),
    snapshot: (message) => transcript.snapshot?.(message),
    read: (limits) => transcript.read(limits),
    cursor: () => transcript.cursor(),
    isCurrent: (cursor) => transcript.isCurrent(cursor),
  };
}

/** The SDK's hook types differ from the wire in these fields. */
function asSdkHookInput({
  cwd,
  timestamp,
  stop_hook_active,
  error,
  ...rest
}: Record<string, unknown>): object {
  return {
    ...rest,
    workingDirectory: cwd,
    timestamp: new Date(timestamp as number),
    ...(stop_hook_active !== undefined && { stopHookActive: stop_hook_active }),
    ...(error !== undefined && { error: describe(error) }),
  };
}
