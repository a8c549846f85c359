// The untyped and deprecated parts of OpenClaw's tool API.
import { getChannelAgentToolMeta } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Attempt, HostTool } from "../types.js";

export {
  acknowledgeInternalToolResult,
  consumeTrustedToolNoStartError,
  // Deprecated after 2026.9.6, for the same name with `Async`.
  createAgentHarnessToolSurfaceRuntime,
  normalizeAcceptedSessionSpawnResult,
} from "openclaw/plugin-sdk/agent-harness-tool-runtime";
export type { CatalogExecutor, OfferedTools } from "openclaw/plugin-sdk/agent-harness-tool-runtime";
export { decodeHtmlEntities } from "openclaw/plugin-sdk/html-entity-runtime";
export { validateToolArguments } from "openclaw/plugin-sdk/llm";
export { resolveToolCallArgumentsEncoding } from "openclaw/plugin-sdk/provider-model-shared";
export { resolveLiveToolResultMaxChars } from "openclaw/plugin-sdk/text-utility-runtime";

type ToolFactory = NonNullable<Attempt["hostCapabilities"]["createToolSurface"]>;

export type ToolOptions = Parameters<ToolFactory>[0];

/** Policy fields of an attempt that the tool factory reads and the host's types leave out. */
export const UNDECLARED_POLICY_FIELDS = ["ownerOnlyToolAllowlist", "sessionReadScopeKey"];

export function toolFactoryOf({ hostCapabilities }: Attempt): ToolFactory {
  // Deprecated after 2026.9.6, for `createToolSurfaceAsync`.
  const factory = hostCapabilities.createToolSurface?.bind(hostCapabilities);
  if (!factory) throw new Error("This OpenClaw does not offer its tools to plugins.");
  return factory;
}

export function isChannelTool(tool: HostTool): boolean {
  // The lookup is by identity, so it works for any tool, though its type admits only a channel's.
  return Boolean(getChannelAgentToolMeta(tool as never));
}
