// The question before each call to an MCP server whose approval mode is `prompt`.
import type { Run } from "../attempt/scope.js";
import type { McpApprovalRequest } from "../openclaw/configured-mcp.js";

const TIMEOUT_MS = 120_000;
/** The gateway's answer that the time is up must arrive before we give up on it. */
const WAIT = { timeoutMs: TIMEOUT_MS, transportTimeoutMs: TIMEOUT_MS + 10_000 };

/** Throws unless the call is allowed. */
export async function askToCall({ attempt }: Run, request: McpApprovalRequest): Promise<void> {
  const { hostCapabilities: host } = attempt;
  const { safeToolName: toolName, serverName, signal, toolCallId } = request;
  const asked = await host.requestApproval({
    title: "Call an MCP tool",
    description: `The agent wants to call ${JSON.stringify(request.toolName)} on the server ${JSON.stringify(serverName)}.`,
    severity: "warning",
    allowedDecisions: ["allow-once", "deny"],
    toolName,
    toolCallId,
    signal,
    ...WAIT,
  });
  // A decision in the first answer means that nobody could be asked.
  const isPending = asked?.id !== undefined && !("decision" in asked);
  const answer = isPending
    ? await host.waitForApproval({ approvalId: asked.id!, signal, ...WAIT })
    : asked;
  if (answer?.decision !== "allow-once")
    throw new Error(`The call to ${toolName} was not approved.`);
}
