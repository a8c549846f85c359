// One tool call and how it ended.
import type { HostTool, HostToolResult } from "../types.js";

export interface Call {
  tool: HostTool;
  id: string;
  args: Record<string, unknown>;
  /** The `tool_call` or code-mode call that made this one. */
  parentId?: string;
}

export interface Outcome {
  /** As the tool returned it. Deliveries and spawns are read from this, since middleware may alter them. */
  original: HostToolResult;
  /** After result middleware. */
  shown: HostToolResult;
  isError: boolean;
  /** False if a guard stopped the call before the tool began. */
  started: boolean;
  thrown?: unknown;
}
