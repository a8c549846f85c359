// OpenClaw's messages, as the library reads them to rebuild a session.
import { createHash } from "node:crypto";
import { isOpenClawRuntimeContextCustomMessage } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Message, SummaryMessage } from "../../lib/index.cjs";
import { isHostNote } from "../openclaw/message-fields.js";
import type { HostMessage } from "../types.js";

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
  return isOpenClawRuntimeContextCustomMessage(message);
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
      };
    case "toolResult": {
      const { role, toolCallId, toolName, isError = false } = message;
      return { role, id, toolCallId, toolName, isError, text: textOf(message.content) };
    }
    case "compactionSummary":
    case "branchSummary":
      return { role: "summary", id, text: message.summary };
    case "bashExecution":
      return { role: "user", id, text: `$ ${message.command}\n${message.output}` };
    default:
      return { role: "user", id, text: textOf(message.content) };
  }
}

export function textOf(content: string | readonly { type: string; text?: string }[]): string {
  if (typeof content === "string") return content;
  return content
    .flatMap(({ type, text }) => (type === "image" ? "[image]" : (text ?? [])))
    .join("\n");
}
