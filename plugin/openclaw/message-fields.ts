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
  const hasNoteModel = message.provider === "openclaw" && NOTE_MODELS.includes(message.model);
  return hasNoteModel || "openclawDeliveryMirror" in message;
}
