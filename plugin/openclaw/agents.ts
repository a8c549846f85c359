// Deprecated in 2026.9.6.
export { resolveSessionAgentId } from "openclaw/plugin-sdk/agent-scope-runtime";
