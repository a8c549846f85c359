// Tools that an API client declared and runs for itself. A call ends the turn and is returned to the client.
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
    async execute(toolCallId, params, signal) {
      const call = { toolName: name, toolCallId, params, signal };
      const decision = await attempt.hostCapabilities.runBeforeToolCall(call);
      if (decision.blocked) throw new Error(decision.reason);
      calls.push({ name, params: asRecord(decision.params) });
      const text = "The client is running this tool. Its result will come in the next message.";
      return { content: [{ type: "text", text }], terminate: true };
    },
  }));
}
