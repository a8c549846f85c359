// OpenClaw stores a prompt before a hook can block it. So a note is stored after a blocked prompt,
// and the prompt is left out whenever the history is read.
import type { KeyedMessage } from "./history.js";

/** Stored transcripts hold this, so it cannot change. */
const SUFFIX = ":withdrawn";

export function blockedPromptNote(key: string): KeyedMessage {
  return {
    key: key + SUFFIX,
    message: {
      role: "custom",
      customType: "copilot.withdrawn",
      content: "A plugin blocked a message here.",
      display: false,
      timestamp: Date.now(),
    },
  };
}

export function withoutBlockedPrompts(history: KeyedMessage[]): KeyedMessage[] {
  const keys = new Set(history.map(({ key }) => key));
  return history.filter(({ key }) => !keys.has(key + SUFFIX));
}
