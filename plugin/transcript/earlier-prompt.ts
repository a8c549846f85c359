// An earlier user message as the model is shown it: with its time, its sender and its attachments.
import type { UserMessage } from "../../lib/index.cjs";
import { factsOf } from "../openclaw/message-fields.js";
import { formatZonedTimestamp } from "../openclaw/transcript.js";
import { escapeMarkers } from "../prompt/markers.js";
import type { Attempt, HostUserMessage } from "../types.js";

export type PromptContext = Partial<Pick<Attempt, "config" | "hostCapabilities">>;

const MAX_ATTACHMENT_CHARS = 60_000;

export async function asEarlierPrompt(
  { config, hostCapabilities }: PromptContext,
  stored: HostUserMessage,
  plain: UserMessage,
): Promise<UserMessage> {
  const { senderId, senderName, senderUsername, media } = factsOf(stored);
  const timeZone = config?.agents?.defaults?.userTimezone;
  const time = formatZonedTimestamp(new Date(stored.timestamp), { timeZone, displayWeekday: true });
  const sender = { name: senderName, username: senderUsername, id: senderId };
  const hasSender = Object.values(sender).some(Boolean);
  const heading = [time, hasSender && `from ${JSON.stringify(sender)}`].filter(Boolean).join(", ");
  const attached = media?.length
    ? await hostCapabilities
        ?.prepareContextMedia?.({ message: stored, maxChars: MAX_ATTACHMENT_CHARS })
        .catch(() => ({ text: "[An attachment could not be read.]", images: undefined }))
    : undefined;
  const parts = [heading && `[${heading}]`, plain.text, attached?.text];
  return {
    ...plain,
    modelText: escapeMarkers(parts.filter(Boolean).join("\n")),
    images: attached?.images ?? plain.images,
  };
}
