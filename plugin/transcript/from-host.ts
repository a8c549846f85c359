// OpenClaw's messages, as the library reads them to rebuild a session.
import { createHash } from "node:crypto";
import { isOpenClawRuntimeContextCustomMessage } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Image, Message, SummaryMessage, Usage } from "../../lib/index.cjs";
import { isFailureNotice, isHostNote } from "../openclaw/message-fields.js";
import type { HostAssistantMessage, HostMessage } from "../types.js";

const CUT_SHORT = ["aborted", "error"] as const;

/** The key of a message that has no identity of its own. */
export function contentKeyOf(message: HostMessage): string {
  const content = "content" in message ? message.content : message;
  const digest = createHash("sha256").update(JSON.stringify([message.role, content]));
  return `${message.role}:${digest.digest("hex").slice(0, 16)}`;
}

/** Notes for the reader of a chat, such as a command's output, which no model is shown. */
export function isDisplayOnly(message: HostMessage): boolean {
  if (message.role === "assistant") return isHostNote(message);
  if ("excludeFromContext" in message && message.excludeFromContext) return true;
  return isFailureNotice(message) || isOpenClawRuntimeContextCustomMessage(message);
}

export function isCommand(message: HostMessage | undefined): boolean {
  return message?.role === "user" && /^\/[\w-]+(?:\s|$)/.test(textOf(message.content));
}

export function fromHostMessage(message: HostMessage, id: string): Message | SummaryMessage {
  switch (message.role) {
    case "assistant":
      return {
        role: "assistant",
        id,
        text: textOf(message.content),
        toolCalls: message.content
          .filter((block) => block.type === "toolCall")
          .map(({ id, name, arguments: args }) => ({ id, name, arguments: args })),
        stopReason: CUT_SHORT.find((reason) => reason === message.stopReason),
        usage: countedUsage(message),
      };
    case "toolResult": {
      const { role, toolCallId, toolName, isError = false } = message;
      const [text, images] = [textOf(message.content), imagesOf(message.content)];
      return { role, id, toolCallId, toolName, isError, text, images };
    }
    case "compactionSummary":
    case "branchSummary":
      return { role: "summary", id, text: message.summary };
    case "bashExecution":
      return { role: "user", id, text: `$ ${message.command}\n${message.output}` };
    default:
      return { role: "user", id, text: textOf(message.content), images: imagesOf(message.content) };
  }
}

type Content = string | readonly { type: string; text?: string }[];

export function textOf(content: Content): string {
  if (typeof content === "string") return content;
  return content.flatMap(({ text }) => text ?? []).join("\n");
}

function imagesOf(content: Content): Image[] {
  if (typeof content === "string") return [];
  return content.filter((block): block is Image & { type: "image" } => block.type === "image");
}

/** Other runtimes store fractions, or no usage at all. */
function countedUsage({ usage }: HostAssistantMessage): Usage | undefined {
  if (!usage) return undefined;
  const { input, output, cacheRead, cacheWrite, totalTokens: total } = usage;
  const counts = { input, output, cacheRead, cacheWrite, total };
  const isCount = (tokens: number): boolean => Number.isSafeInteger(tokens) && tokens >= 0;
  return Object.values(counts).every(isCount) ? counts : undefined;
}
