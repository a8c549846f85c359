// The callbacks of one turn or compaction.
import { setMaxListeners } from "node:events";
import type * as Api from "../index.js";
import { type Callback, type Handlers, serve } from "./callbacks.cjs";
import { describe, invalidInput } from "./error.cjs";
import { runTool } from "./tools.cjs";
import { requireFunctions } from "./wire.cjs";

export const rejectAllPolicy: Api.PermissionPolicy = () => ({
  kind: "reject",
  feedback: "OpenClaw's own tools are the only ones allowed.",
});

export type TurnCallbacks = Pick<
  Api.TurnRequest,
  "tools" | "transcript" | "onEvent" | "onQuestion" | "permissionPolicy" | "hooksConfig" | "signal"
>;

export function serveTurn(given: TurnCallbacks, onLog: Api.NetworkOptions["onLog"]): Callback {
  requireFunctions(given, ["onEvent", "onQuestion", "permissionPolicy"]);
  const tools = [...(given.tools ?? [])];
  const stop = new AbortController();
  // Every running tool may listen.
  setMaxListeners(0, stop.signal);
  // The core's own `cancel` is a moment behind the caller's signal, and no tool may start in between.
  const toolSignal = (): AbortSignal => (given.signal?.aborted ? given.signal : stop.signal);
  return serve({
    ...(given.transcript && transcriptHandlers(given.transcript)),
    async events({ events }) {
      for (const event of events) {
        try {
          await given.onEvent?.(event);
        } catch (thrown) {
          onLog?.("warn", `\`onEvent\` failed: ${describe(thrown)}`);
        }
      }
    },
    runTool: (call) => runTool(tools[call.index]!, call.callId, call.arguments, toolSignal()),
    cancel: () => stop.abort(given.signal?.reason),
    ask: ({ question }) => given.onQuestion?.(question, toolSignal()),
    permit: ({ request }) => (given.permissionPolicy ?? rejectAllPolicy)(request),
    hook({ name, input, sessionId }) {
      const hook = `on${name.charAt(0).toUpperCase()}${name.slice(1)}` as keyof Api.NativeHooks;
      return given.hooksConfig?.[hook]?.(asSdkHookInput(input) as never, { sessionId });
    },
  });
}

function transcriptHandlers(transcript: Api.Transcript): Handlers {
  const missing = (["append", "read", "cursor", "isCurrent"] as const).find(
    (name) => typeof transcript[name] !== "function",
  );
  if (missing) throw invalidInput(`\`transcript.${missing}\` must be a function.`);
  return {
    append: async ({ messages }) => void (await transcript.append(messages)),
    read: ({ maxBytes }) => transcript.read({ maxBytes }),
    cursor: () => transcript.cursor(),
    isCurrent: ({ cursor }) => transcript.isCurrent(cursor),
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
