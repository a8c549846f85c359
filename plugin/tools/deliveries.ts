// What the model has already sent by tool, so that the host does not deliver it a second time.
import {
  extractMessagingToolSend,
  extractMessagingToolSendResult,
  extractMessagingToolSourceReplyPayload,
  isDeliveredMessageToolOnlySourceReplyResult,
  isDeliveredMessagingToolResult,
  isDeliveredMessagingToolSendToCurrentSource,
  isMessagingTool,
  isMessagingToolSendAction,
  readEmbeddedMessageDeliveryFact,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import { asRecord } from "openclaw/plugin-sdk/string-coerce-runtime";
import type { Attempt, AttemptResult } from "../types.js";
import type { Call, Outcome } from "./types.js";

const TEXT_FIELDS = ["content", "message", "text", "body"];
const MEDIA_FIELDS = ["media", "mediaUrl", "mediaUrls", "path", "filePath", "fileUrl"];

export class Deliveries {
  readonly #attempt: Attempt;
  readonly #sent = {
    didSendViaMessagingTool: false,
    messagingToolSentTexts: [] as string[],
    messagingToolSentMediaUrls: [] as string[],
    messagingToolSentTargets: [] as AttemptResult["messagingToolSentTargets"],
    messagingToolSourceReplyPayloads: [] as NonNullable<
      AttemptResult["messagingToolSourceReplyPayloads"]
    >,
  };
  readonly #source: Pick<AttemptResult, "sourceReplyDelivered" | "sourceReplyDeliveryState"> = {};

  #answeredSource = false;

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
  }

  /** The chat takes replies only by tool and has had one, so the model's text is not delivered. */
  get replacesText(): boolean {
    return this.#answeredSource && this.#attempt.sourceReplyDeliveryMode === "message_tool_only";
  }

  /** Returns whether this call delivered the turn's final reply, which ends the turn. */
  record({ tool, args }: Call, { original: result, isError }: Outcome): boolean {
    const toolName = tool.name;
    if (!isMessagingTool(toolName)) return false;
    const fact = readEmbeddedMessageDeliveryFact(asRecord(result.details).messageDelivery);
    const delivered = fact
      ? fact.status === "settled" && (!isError || fact.partialDelivery)
      : isDeliveredMessagingToolResult({ toolName, args, result, isError });
    if (!delivered) return false;

    const chat = this.#currentChat();
    const named =
      args.provider || args.channel ? args : { ...args, provider: chat.currentProvider };
    const intended = extractMessagingToolSend(toolName, named, chat);
    const send = intended && extractMessagingToolSendResult(intended, result);
    const answersSource = isDeliveredMessageToolOnlySourceReplyResult({
      sourceReplyDeliveryMode: this.#attempt.sourceReplyDeliveryMode,
      toolName,
      args,
      result,
      isError,
      deliveryConfirmed: true,
      allowExplicitSourceRoute: isDeliveredMessagingToolSendToCurrentSource({
        ...chat,
        send,
        deliveredPayload: result,
      }),
    });
    const reachedSource = answersSource || fact?.sourceReplyDelivered;
    const finality = reachedSource ? { sourceReplyFinal: args.final !== false } : {};
    this.#answeredSource ||= answersSource;
    this.#source.sourceReplyDelivered ||= fact?.sourceReplyDelivered;
    if (finality.sourceReplyFinal) this.#source.sourceReplyDeliveryState = "delivered";

    const isSend = isMessagingToolSendAction(toolName, args);
    const [text] = isSend ? stringsOf(args, TEXT_FIELDS) : [];
    const mediaUrls = isSend ? mediaOf(args) : [];
    const payload = isSend && extractMessagingToolSourceReplyPayload(result);
    const sent = this.#sent;
    sent.didSendViaMessagingTool ||= isSend;
    sent.messagingToolSentMediaUrls.push(...mediaUrls);
    if (text) sent.messagingToolSentTexts.push(text);
    if (send) sent.messagingToolSentTargets.push({ ...send, text, mediaUrls, ...finality });
    if (payload) sent.messagingToolSourceReplyPayloads.push({ ...payload, ...finality });
    return this.replacesText && answersSource && finality.sourceReplyFinal === true;
  }

  toResult() {
    const didDeliverSourceReplyViaMessageTool = this.#answeredSource;
    return { ...this.#sent, ...this.#source, didDeliverSourceReplyViaMessageTool };
  }

  #currentChat() {
    const attempt = this.#attempt;
    return {
      config: attempt.config,
      sessionKey: attempt.sessionKey,
      currentProvider: attempt.messageChannel ?? attempt.messageProvider,
      currentAccountId: attempt.agentAccountId,
      currentChannelId: attempt.currentChannelId,
      currentMessagingTarget: attempt.currentMessagingTarget,
      currentThreadId: attempt.currentThreadTs,
      currentMessageId: attempt.currentMessageId,
      replyToMode: attempt.replyToMode,
      hasRepliedRef: attempt.hasRepliedRef,
    };
  }
}

function mediaOf(args: Record<string, unknown>): string[] {
  const attachments: unknown[] = Array.isArray(args.attachments) ? args.attachments : [];
  return [
    ...stringsOf(args, MEDIA_FIELDS),
    ...attachments.flatMap((item) => stringsOf(asRecord(item), [...MEDIA_FIELDS, "url"])),
  ];
}

function stringsOf(record: Record<string, unknown>, fields: string[]): string[] {
  return fields
    .flatMap((field) => record[field])
    .filter((value): value is string => typeof value === "string" && value !== "");
}
