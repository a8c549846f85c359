// OpenClaw stores a prompt before a hook can block it, so a blocked one is replaced. Where that fails, a note
// is stored after it, and the prompt is left out whenever we read the history.
import { blockedUserMessage, keyOf } from "../openclaw/message-fields.js";
import { appendToManager } from "../openclaw/transcript.js";
import { newest } from "../openclaw/versions.js";
import type { HostSessionManager } from "../types.js";
import type { KeyedMessage } from "./history.js";

/** Stored transcripts hold this, so it cannot change. */
const SUFFIX = ":withdrawn";

export interface Block {
  /** What stands in the prompt's place. */
  message: string;
  pluginId: string;
}

/** Returns whether the transcript is now without the prompt. */
export async function replacePrompt(
  manager: HostSessionManager,
  key: string,
  block: Block,
): Promise<boolean> {
  const isPrompt = (entry: ReturnType<HostSessionManager["getBranch"]>[number]): boolean =>
    entry.type === "message" && (keyOf(entry.message) ?? entry.id) === key;
  await newest(manager, "removeTrailingEntries")(isPrompt);
  if (manager.getBranch().some(isPrompt)) return false;
  await appendToManager(
    manager,
    blockedUserMessage(`${key}:blocked`, block.message, block.pluginId),
  );
  return true;
}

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
