// A model that counts tokens, refuses a prompt over its window, and answers `ask-1` with `answer-1`.
import { range, wordsOf } from "./lines.mjs";

/** Close to real tokenizers: about 4 bytes a token for prose, and 1.5 for columns of numbers. */
const TOKEN = / ?[A-Za-z]{1,8}|\d{1,3}|\s+|[^\w\s]/g;
const SUMMARIZER = /You summarize a conversation|context summarization assistant/;

export const BAD_REQUEST = { status: 400, body: { error: { message: "Scripted refusal" } } };

const countTokens = (text) => text.match(TOKEN)?.length ?? 0;

export function promptTokens({ text, messages, body }) {
  return (
    countTokens(text) + messages.length * 4 + Math.ceil(JSON.stringify(body.tools ?? []).length / 4)
  );
}

/** "summary", "flush" (of memory, before a compaction) or "turn". */
export function kindOf({ systemPrompt, userMessages, headers }) {
  const byRuntime = headers["x-interaction-type"] === "conversation-compaction";
  if (byRuntime || SUMMARIZER.test(systemPrompt)) return "summary";
  const latest = userMessages.findLast((text) => /ask-\d|Pre-compaction memory flush/.test(text));
  return latest?.includes("Pre-compaction memory flush") ? "flush" : "turn";
}

export function usualReply(request) {
  if (request.kind === "summary") return SUMMARY;
  if (request.kind === "flush") return "NO_REPLY";
  const asked = wordsOf(request.userMessages.join("\n")).findLast((word) => word.startsWith("ask"));
  return asked?.replace("ask", "answer") ?? "Noted.";
}

export function overflow(tokens, window) {
  const message = `prompt is too long: ${tokens} tokens > ${window} maximum`;
  return { status: 400, body: { error: { type: "invalid_request_error", message } } };
}

export function withUsage(reply, tokens) {
  const usage = { prompt_tokens: tokens, completion_tokens: 10, total_tokens: tokens + 10 };
  return { usage, ...(typeof reply === "string" ? { text: reply } : reply) };
}

export function prose(tokens) {
  const sentence = " The cat sat on a warm mat, and then went home.";
  return sentence.repeat(Math.round(tokens / countTokens(sentence)));
}

export function csv(bytes) {
  const row = (n) => `${n % 1000},${n % 97},${n % 7}.${n % 10},${(n * 7) % 100}\n`;
  return `\n${range(1, Math.ceil(bytes / 10))
    .map(row)
    .join("")
    .slice(0, bytes)}`;
}

/** The built-in runtime refuses a summary that lacks these headings. */
const SUMMARY = `## Decisions
summary-1
## Open TODOs
None.
## Constraints/Rules
None.
## Pending user asks
None.
## Exact identifiers
None.`;
