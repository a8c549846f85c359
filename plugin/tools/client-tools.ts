// Tools that an API client declared and runs for itself. A call ends the turn and goes back to it.
import { asRecord } from "openclaw/plugin-sdk/string-coerce-runtime";
import type { OpenClawTool } from "../../lib/index.cjs";
import type { Attempt, AttemptResult } from "../types.js";

export type ClientToolCalls = NonNullable<AttemptResult["clientToolCalls"]>;

export function clientTools(attempt: Attempt, calls: ClientToolCalls): OpenClawTool[] {
  if (attempt.disableTools) return [];
  return (attempt.clientTools ?? []).map(({ function: { name, description, parameters } }) => ({
    name,
    description,
    parameters,
    execute(_id, args) {
      calls.push({ name, params: asRecord(args) });
      const text = "The client is running this tool. Its result will come in the next message.";
      return { content: [{ type: "text", text }], terminate: true };
    },
  }));
}
