// The part of a model's text that a reader should see. The host applies the markup to the final
// reply itself, but passes previews and blocks on unchanged.
import { SILENT_REPLY_TOKEN } from "openclaw/plugin-sdk/reply-chunking";
import {
  sanitizeAssistantVisibleText,
  stripInlineDirectiveTagsForDisplay,
} from "openclaw/plugin-sdk/text-chunking";
import type { Message } from "../../lib/index.cjs";

const MAY_HOLD_MARKUP = /[<[]|MEDIA:/;
const MEDIA_LINE = /^[ \t]*MEDIA:.*$\n?/gm;
/** The start of a tag or media line, which the next chunk may complete. */
const UNFINISHED_MARKUP =
  /(?:\[(?:\[[^\]\n]{0,80}\]?)?|<\/?[a-z_]{0,20}|(?:^|\n)M(?:E(?:D(?:IA?)?)?)?)$/;
const REPLY_TAG = /\[\[\s*reply_to(?:_current|\s*:\s*([^\]\n]+?))\s*\]\]/;

/** Neither commentary nor half an answer that failed. */
export function isAnswerText(message: Message): boolean {
  if (message.role !== "assistant") return false;
  return message.text !== "" && message.stopReason !== "error" && !message.isCommentary;
}

export function visibleText(raw: string, isComplete: boolean): string {
  const text = withoutMarkup(isComplete ? raw : raw.replace(UNFINISHED_MARKUP, "")).trim();
  const isSilent = isComplete ? text === SILENT_REPLY_TOKEN : SILENT_REPLY_TOKEN.startsWith(text);
  return isSilent ? "" : text;
}

/** The message that the model asked to quote. */
export function replyTarget(raw: string) {
  const tag = REPLY_TAG.exec(raw);
  if (!tag) return {};
  return { replyToTag: true, ...(tag[1] ? { replyToId: tag[1] } : { replyToCurrent: true }) };
}

function withoutMarkup(raw: string): string {
  if (!MAY_HOLD_MARKUP.test(raw)) return raw;
  const { text } = stripInlineDirectiveTagsForDisplay(sanitizeAssistantVisibleText(raw));
  return text.replace(MEDIA_LINE, "");
}
