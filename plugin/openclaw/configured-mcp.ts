// OpenClaw marks this subpath as not for third-party plugins, and may close it. A refusal is final.
export { materializeStaticMcpToolsForHarnessRun } from "openclaw/plugin-sdk/codex-mcp-projection";
export type { McpApprovalRequest } from "openclaw/plugin-sdk/codex-mcp-projection";
