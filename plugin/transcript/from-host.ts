// OpenClaw's messages, as the library reads them to rebuild a session.
import { createHash } from "node:crypto";
import { isOpenClawRuntimeContextCustomMessage } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Message, SummaryMessage } from "../../lib/index.cjs";
import type { HostMessage } from "../types.js";

/** What else OpenClaw writes in its own name, such as an automation's result, is part of the chat. */
const NOTE_MODELS = ["delivery-mirror", "gateway-injected"];

export function keyOf(message: HostMessage | undefined): string | undefined {
  return (message as { idempotencyKey?: string } | undefined)?.idempotencyKey;
}

/** The key of a message that has no identity of its own. */
export function contentKeyOf(message: HostMessage): string {
  const content = "content" in message ? message.content : message;
  const digest = createHash("sha256").update(JSON.stringify([message.role, content]));
  return `${message.role}:${digest.digest("hex").slice(0, 16)}`;
}

/** Notes for the reader of a chat, such as a command's output, which no model is shown. */
export function isDisplayOnly(message: HostMessage): boolean {
  if (message.role === "assistant") {
    const isNote = message.provider === "openclaw" && NOTE_MODELS.includes(message.model);
    return isNote || "openclawDeliveryMirror" in message;
  }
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
