// Fields and values that OpenClaw uses in stored messages and leaves out of their types.
import type { HostAssistantMessage, HostMessage } from "../types.js";

/** Other messages of the provider `openclaw`, such as an automation's result, are for the model too. */
const NOTE_MODELS = ["delivery-mirror", "gateway-injected"];

/** The key by which the host stores a message only once. */
export function keyOf(message: HostMessage | undefined): string | undefined {
  return (message as { idempotencyKey?: string } | undefined)?.idempotencyKey;
}

export function withIdentity(
  message: HostMessage,
  key: string,
  runId: string | undefined,
): HostMessage {
  const metadata = { runId, ...(message as { __openclaw?: object }).__openclaw };
  return Object.assign({}, message, { idempotencyKey: key, __openclaw: metadata });
}

/** A copy that the model reads and the chat does not show. */
export function asHidden(message: HostMessage): HostMessage {
  return Object.assign({}, message, { display: false });
}

/** Whether the host wrote this for the chat's reader alone, as it does a command's output. */
export function isHostNote(message: HostAssistantMessage): boolean {
  // The part of an answer that was shown before a stop.
  if ("openclawAbort" in message) return false;
  const hasNoteModel = message.provider === "openclaw" && NOTE_MODELS.includes(message.model);
  return hasNoteModel || "openclawDeliveryMirror" in message;
}

/** Whether this is what the host stores in place of a heartbeat's or another wake-up's prompt. */
export function isWakePrompt(text: string): boolean {
  return /^\[OpenClaw (?:heartbeat poll|exec completion|cron wake|session event)\]/.test(text);
}

interface StoredFacts {
  senderId?: string;
  senderName?: string;
  senderUsername?: string;
  media?: unknown[];
}

export function factsOf(message: HostMessage): StoredFacts {
  return (message as { __openclaw?: StoredFacts }).__openclaw ?? {};
}

/** Whether this is the host's notice to the chat's reader that a turn failed. */
export function isFailureNotice(message: HostMessage): boolean {
  return message.role === "custom" && message.customType === "run-failed-before-reply";
}

/** Marks a text block as a remark that is no part of the answer. */
export function commentaryFields(id: string): { textSignature: string } {
  return { textSignature: JSON.stringify({ v: 1, id, phase: "commentary" }) };
}

/** What the built-in runtime stores in place of a message that `before_agent_run` has blocked. */
export function blockedUserMessage(
  idempotencyKey: string,
  text: string,
  blockedBy: string,
): HostMessage {
  const timestamp = Date.now();
  const message: HostMessage = { role: "user", content: [{ type: "text", text }], timestamp };
  const __openclaw = { beforeAgentRunBlocked: { blockedBy, blockedAt: timestamp } };
  return Object.assign(message, { idempotencyKey, __openclaw });
}
