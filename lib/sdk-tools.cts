// Tools for a session of the official SDK.
import type * as Api from "../index.js";
import { CopilotError, describe } from "./error.cjs";
import { decide, native } from "./native.cjs";
import { encodeTools, failedReturn, runTool } from "./tools.cjs";
import { encode } from "./wire.cjs";

/** The runtime repeats a request within moments, if at all. */
const REMEMBERED_CALLS = 256;

interface Converted {
  tools: { index: number; sequential: boolean; declaration: Omit<Api.SdkTool, "handler"> }[];
  dropped: Api.DroppedTool[];
}

export async function convertOpenClawToolsToSdkTools(
  tools: readonly Api.OpenClawTool[],
): Promise<{ tools: Api.SdkTool[]; dropped: Api.DroppedTool[] }> {
  const source = encodeTools(tools);
  const originals = [...tools];
  const converted = await decide<Converted>("convertTools", source);
  const inOrder = createOrder();
  const calls = new Map<string, Promise<Api.SdkToolResult>>();
  const bridge = ({ index, sequential, declaration }: Converted["tools"][number]): Api.SdkTool => ({
    ...declaration,
    handler(args, { sessionId, toolCallId, requestId, signal = new AbortController().signal }) {
      // Some models reuse call ids, so the runtime's own request id is the better name for a call.
      const key = encode([sessionId, requestId ?? toolCallId, index]);
      const call =
        calls.get(key) ??
        inOrder(sequential, () => runTool(originals[index]!, toolCallId, args, signal))
          .then(toSdkResult)
          .catch((error: unknown) =>
            toSdkResult(
              failedReturn(`The tool ran, but its result could not be read. ${describe(error)}`),
            ),
          );
      calls.set(key, call);
      if (calls.size > REMEMBERED_CALLS) calls.delete(calls.keys().next().value!);
      return call;
    },
  });
  return { tools: converted.tools.map(bridge), dropped: converted.dropped };
}

export async function convertOpenClawToolToSdkTool(tool: Api.OpenClawTool): Promise<Api.SdkTool> {
  const { tools, dropped } = await convertOpenClawToolsToSdkTools([tool]);
  if (tools[0]) return tools[0];
  const message = `The tool "${dropped[0]?.name}" cannot be used: ${dropped[0]?.reason}`;
  throw new CopilotError({ code: "COPILOT_TOOL_INVALID", message });
}

function toSdkResult(returned: unknown): Promise<Api.SdkToolResult> {
  return decide("convertToolResult", encode(returned));
}

function createOrder(): <T>(sequential: boolean, run: () => Promise<T>) => Promise<T> {
  const schedule = new (native().NativeSchedule)();
  const waiting = new Map<number, () => void>();
  let lastCall = 0;
  const start = (call: number): void => {
    waiting.get(call)?.();
    waiting.delete(call);
  };
  return async (sequential, run) => {
    await new Promise<void>((resolve) => {
      waiting.set(++lastCall, resolve);
      schedule.push(lastCall, sequential).forEach(start);
    });
    return run().finally(() => schedule.finish().forEach(start));
  };
}
