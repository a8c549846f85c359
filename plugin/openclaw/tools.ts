// The untyped and deprecated parts of OpenClaw's tool API.
import { getChannelAgentToolMeta } from "openclaw/plugin-sdk/agent-harness-runtime";
import * as toolRuntime from "openclaw/plugin-sdk/agent-harness-tool-runtime";
import type { Attempt, HostTool } from "../types.js";
import { type Awaitable, newest } from "./versions.js";

export {
  acknowledgeInternalToolResult,
  consumeTrustedToolNoStartError,
  normalizeAcceptedSessionSpawnResult,
} from "openclaw/plugin-sdk/agent-harness-tool-runtime";
export type { CatalogExecutor, OfferedTools } from "openclaw/plugin-sdk/agent-harness-tool-runtime";
export { validateToolArguments } from "openclaw/plugin-sdk/llm";
export { resolveLiveToolResultMaxChars } from "openclaw/plugin-sdk/text-utility-runtime";

type ToolFactory = NonNullable<Attempt["hostCapabilities"]["createToolSurface"]>;

export type ToolOptions = Parameters<ToolFactory>[0];

/** Policy fields of an attempt that the tool factory reads and the host's types leave out. */
export const UNDECLARED_POLICY_FIELDS = ["ownerOnlyToolAllowlist", "sessionReadScopeKey"];

export const createToolSurfaceRuntime: Awaitable<
  typeof toolRuntime.createAgentHarnessToolSurfaceRuntime
> = newest(toolRuntime, "createAgentHarnessToolSurfaceRuntime");

export async function createTools(
  { hostCapabilities }: Attempt,
  ...args: Parameters<ToolFactory>
): Promise<HostTool[]> {
  return newest(hostCapabilities, "createToolSurface")(...args);
}

export function isChannelTool(tool: HostTool): boolean {
  // The lookup is by identity, so it works for any tool, though its type admits only a channel's.
  return Boolean(getChannelAgentToolMeta(tool as never));
}
