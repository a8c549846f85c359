// Tools on the JavaScript side: what the core is told of them, and how one is run.
import type { ToolDescription, ToolReturn } from "../core.cjs";
import type * as Api from "../index.js";
import { describe, invalidInput } from "./error.cjs";
import { encode, type Json } from "./wire.cjs";

/** Each is encoded by itself, so that one cyclic schema costs one tool. */
export function encodeTools(tools: readonly Api.OpenClawTool[]): Json<ToolDescription[]> {
  if (!Array.isArray(tools)) throw invalidInput("`tools` must be an array.");
  return `[${Array.from(tools, encodeTool).join(",")}]` as Json<ToolDescription[]>;
}

function encodeTool(tool: Api.OpenClawTool | undefined): Json<ToolDescription> {
  let name: string | undefined;
  try {
    name = tool?.name;
    if (typeof tool?.execute !== "function")
      return encode({ name, defect: "it has no `execute` function" });
    const { description, parameters, executionMode } = tool;
    return encode({ name, description, parameters, executionMode });
  } catch (error) {
    return encode({ name: typeof name === "string" ? name : "", defect: describe(error) });
  }
}

export async function runTool(
  tool: Api.OpenClawTool,
  callId: string,
  args: unknown,
  signal: AbortSignal,
): Promise<ToolReturn> {
  try {
    signal.throwIfAborted();
    const result = await tool.execute(
      callId,
      tool.prepareArguments ? tool.prepareArguments(args) : args,
      signal,
    );
    const {
      content = result,
      isError,
      terminate,
    }: Partial<Record<keyof ToolReturn, unknown>> = typeof result === "object" && result
      ? result
      : {};
    return { content: content ?? null, isError: isError === true, terminate: terminate === true };
  } catch (thrown) {
    return failedReturn(thrown);
  }
}

export function failedReturn(thrown: unknown): ToolReturn {
  return { content: describe(thrown), isError: true, terminate: false };
}
