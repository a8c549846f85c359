// Tools for a session of the official SDK.
import type { Tool, ToolReturn } from "../core.cjs";
import type * as Api from "../index.js";
import { CopilotError, describe } from "./error.cjs";
import { native } from "./native.cjs";
import { encodeTools, failedReturn, runTool } from "./tools.cjs";
import { decode, encode } from "./wire.cjs";

/** The runtime repeats a request within moments, if at all. */
const REMEMBERED_CALLS = 256;

export async function convertOpenClawToolsToSdkTools(
  tools: readonly Api.OpenClawTool[],
): Promise<{ tools: Api.SdkTool[]; dropped: Api.DroppedTool[] }> {
  const source = encodeTools(tools);
  const originals = [...tools];
  const converted = await decode(native().convertOpenClawToolsToSdkTools(source));
  const inOrder = createOrder();
  const calls = new Map<string, Promise<Api.SdkToolResult>>();
  const bridge = ({ index, sequential, declaration }: Tool): Api.SdkTool => ({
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

function toSdkResult(returned: ToolReturn): Promise<Api.SdkToolResult> {
  return decode(native().convertToolResult(encode(returned)));
}

/** A sequential call waits for all earlier ones. Any other waits for the last sequential one. */
function createOrder(): <T>(sequential: boolean, run: () => Promise<T>) => Promise<T> {
  const unfinished = new Set<Promise<unknown>>();
  let lastSequential: Promise<unknown> | undefined;
  return (sequential, run) => {
    const call = Promise.allSettled(sequential ? unfinished : [lastSequential]).then(run);
    unfinished.add(call);
    if (sequential) lastSequential = call;
    return call.finally(() => unfinished.delete(call));
  };
}
