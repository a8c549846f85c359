// OpenClaw's transcript store, which has no published types.
import { SessionManager } from "openclaw/plugin-sdk/agent-sessions";
import * as transcripts from "openclaw/plugin-sdk/session-transcript-runtime";
import { appendSessionTranscriptMessagesByIdentity } from "openclaw/plugin-sdk/session-transcript-runtime";
import type { TranscriptTarget } from "openclaw/plugin-sdk/session-transcript-runtime";
import type {
  HostAssistantMessage,
  HostConfig,
  HostMessage,
  HostSessionManager,
} from "../types.js";
import { newest } from "./versions.js";

export { formatZonedTimestamp } from "openclaw/plugin-sdk/time-runtime";
export { calculateCost } from "openclaw/plugin-sdk/llm";
export { isIncognitoSessionKey } from "openclaw/plugin-sdk/session-key-runtime";
export {
  hasPromptImageInput,
  publishSessionTranscriptUpdateByIdentity,
  readSessionTranscriptRawDelta,
} from "openclaw/plugin-sdk/session-transcript-runtime";
export type {
  TranscriptEvent,
  TranscriptTarget,
} from "openclaw/plugin-sdk/session-transcript-runtime";

const asItIs = (fresh: HostMessage): HostMessage => fresh;

/** Without this, a repeated write fails because its timestamp differs from the stored one. */
const PREPARATION =
  "withSessionTranscriptWrite" in transcripts
    ? { preparation: { prepareMessage: async (fresh: HostMessage) => fresh } }
    : { prepareMessageAfterIdempotencyCheck: asItIs };

/** The messages since the last reset, with summaries. */
export function openModelContext(
  target: TranscriptTarget,
  limits?: { maxBytes: number; maxEvents: number },
): Promise<HostSessionManager> {
  return SessionManager.openModelContextAsync(target, { limits });
}

/** A manager whose changes are stored. It reads the whole transcript. */
export function openForWriting(target: TranscriptTarget): Promise<HostSessionManager> {
  return SessionManager.openAsync(target);
}

/** Stores all or none, and skips a message whose key is already stored. */
export function appendToTranscript(
  target: TranscriptTarget & { config?: HostConfig; cwd?: string },
  messages: HostMessage[],
): ReturnType<typeof appendSessionTranscriptMessagesByIdentity> {
  return appendSessionTranscriptMessagesByIdentity({
    ...target,
    messages: messages.map((message) => ({ message, ...PREPARATION })),
  });
}

export async function appendToManager(
  manager: HostSessionManager,
  message: HostMessage,
): Promise<void> {
  await newest(manager, "appendMessage")(message as HostAssistantMessage);
}

/** Turns reply and speech tags into delivery fields, in place. The host does so only on append. */
export function applyDeliveryTags(message: HostAssistantMessage): void {
  // A host without this synchronous call applies them when the message is stored.
  SessionManager.inMemory().appendMessage?.(message);
}
