// The library's messages, as OpenClaw stores them.
import { asRecord } from "openclaw/plugin-sdk/string-coerce-runtime";
import type {
  AssistantMessage,
  Message,
  ToolResultMessage,
  TurnResult,
  Usage,
  UserMessage,
} from "../../lib/index.cjs";
import type { AnyModel } from "../model.js";
import { commentaryFields } from "../openclaw/message-fields.js";
import { applyDeliveryTags, calculateCost } from "../openclaw/transcript.js";
import type { HostAssistantMessage, HostMessage, HostModel, HostToolResult } from "../types.js";

const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };

/** `fullResult` is what the tool returned, whole and with its details. */
export function toHostMessage(
  message: Message,
  model: AnyModel,
  fullResult?: HostToolResult,
): HostMessage {
  const timestamp = Date.now();
  switch (message.role) {
    case "user":
      return {
        role: "user",
        content: message.images?.length ? contentOf(message) : message.text,
        timestamp,
      };
    case "assistant":
      return toHostAssistant(message, model);
    case "toolResult": {
      const { role, toolCallId, toolName, isError } = message;
      const content = fullResult?.content ?? contentOf(message);
      const details = fullResult?.details;
      return { role, toolCallId, toolName, content, details, isError, timestamp };
    }
  }
}

function contentOf({
  text,
  images = [],
}: UserMessage | ToolResultMessage): HostToolResult["content"] {
  return [{ type: "text", text }, ...images.map((image) => ({ ...image, type: "image" as const }))];
}

export function toHostAssistant(message: AssistantMessage, model: AnyModel): HostAssistantMessage {
  const { text, reasoning, toolCalls = [] } = message;
  const content: HostAssistantMessage["content"] = [];
  if (reasoning) content.push({ type: "thinking", thinking: reasoning });
  if (text)
    content.push({ type: "text", text, ...(message.isCommentary && commentaryFields(message.id)) });
  for (const { id, name, arguments: args } of toolCalls) {
    content.push({ type: "toolCall", id, name, arguments: asRecord(args) });
  }
  const converted: HostAssistantMessage = {
    role: "assistant",
    content,
    api: model.api ?? "openai-responses",
    provider: model.provider,
    model: model.id,
    ...(message.model && message.model !== model.id ? { responseModel: message.model } : {}),
    usage: pricedUsage(message.usage ?? NO_USAGE, model),
    stopReason: message.stopReason ?? (toolCalls.length > 0 ? "toolUse" : "stop"),
    timestamp: Date.now(),
  };
  if (text.includes("[[")) applyDeliveryTags(converted);
  return converted;
}

export function isStoredAnswer({ stopReason, text, toolCalls }: AssistantMessage): boolean {
  return stopReason !== "error" && Boolean(text || toolCalls?.length);
}

/** A turn in which the model said nothing ends with an empty answer. */
export function lastAnswer({ messages, usage }: TurnResult): AssistantMessage {
  const last = messages.findLast((message) => message.role === "assistant");
  return last ?? { role: "assistant", id: "empty", text: "", usage };
}

/** In dollars. Without the origin, the host takes a total of 0 for an unknown cost. */
export function billedCost({
  credits,
}: Pick<Usage, "credits">): { total: number; totalOrigin: "provider-billed" } | undefined {
  return credits === undefined
    ? undefined
    : { total: credits / 100, totalOrigin: "provider-billed" };
}

function pricedUsage(
  { total, credits, ...tokens }: Usage,
  model: AnyModel,
): HostAssistantMessage["usage"] {
  const billed = billedCost({ credits });
  const usage = { ...tokens, totalTokens: total, cost: { ...NO_USAGE, ...billed } };
  if (model.cost && !billed) calculateCost(model as HostModel, usage);
  return usage;
}
