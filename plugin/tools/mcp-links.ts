// The sign-in button and the App link that an MCP result asks a channel to show with the reply.
import { asRecord, readStringValue } from "openclaw/plugin-sdk/string-coerce-runtime";
import type { AttemptResult } from "../types.js";

export type McpLinks = Pick<AttemptResult, "latestMcpAppChannelView" | "latestMcpConnectAction">;

export function readMcpLinks(details: unknown): McpLinks {
  const { mcpConnect, mcpAppPreview } = asRecord(details);
  const [serverName, authorizationUrl = ""] = ["serverName", "authorizationUrl"].map((field) =>
    readStringValue(asRecord(mcpConnect)[field]),
  );
  const isWebLink = /^https?:\/\//i.test(authorizationUrl) && URL.canParse(authorizationUrl);
  const { mcpApp, view } = asRecord(mcpAppPreview);
  const viewId = readStringValue(asRecord(mcpApp).viewId);
  return {
    ...(serverName && isWebLink && { latestMcpConnectAction: { serverName, authorizationUrl } }),
    ...(viewId && viewId === asRecord(view).id && { latestMcpAppChannelView: { viewId } }),
  };
}
