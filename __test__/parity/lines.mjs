// Reduces messages to lines that are the same on both runtimes, such as
//
//   "user: ask-1 [image]"   "assistant: half-1 call(read note-a)"   "tool: note-a"
//
// Only a scenario's own words are kept: `ask-`, `answer-`, `half-`, `note-` or `summary-` and a name.
import { textOf } from "../rig/request.mjs";

const WORD = /(?<=^|[^a-z]|\\n)(?:ask|answer|half|note|summary)-(?:\d+|[a-z]\b)|^NO_REPLY$/g;

export const wordsOf = (text) => text.match(WORD) ?? [];

/** The conversation in a request. A user message with none of the words is a runtime's own. */
export function sentLines({ messages }) {
  return messages
    .filter(({ role }) => role !== "system" && role !== "developer")
    .flatMap(unmerged)
    .map((message) => {
      const calls = (message.tool_calls ?? []).map(({ function: call }) => call);
      return lineOf(message.role, message, calls);
    })
    .filter((line) => line !== "user:");
}

/** The messages and compactions among a transcript's events. */
export function storedLines(events) {
  return events.flatMap(({ type, message }) => {
    if (type === "compaction") return "compaction";
    if (!["user", "assistant", "toolResult"].includes(message?.role)) return [];
    if (message.provider === "openclaw" && wordsOf(textOf(message)).length === 0) return [];
    const calls = partsOf(message, "toolCall").map(({ name, arguments: args }) => ({
      name,
      arguments: JSON.stringify(args),
    }));
    const line = lineOf(message.role.replace("toolResult", "tool"), message, calls);
    // The built-in runtime marks a failed turn with a row that holds no answer.
    return line === "assistant:" && message.stopReason === "error" ? [] : line;
  });
}

export function partsOf({ content }, ...types) {
  return Array.isArray(content) ? content.filter(({ type }) => types.includes(type)) : [];
}

/** The lines of plain exchanges, from `ask-<first>` to `answer-<last>`. */
export function exchanges(first, last) {
  return range(first, last).flatMap((n) => [`user: ask-${n}`, `assistant: answer-${n}`]);
}

export const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);

/** The built-in runtime merges user messages that follow each other into one, with a part for each. */
function unmerged(message) {
  if (message.role !== "user" || !Array.isArray(message.content)) return message;
  const contents = [[]];
  for (const part of message.content) {
    const isNext = [part.text ?? "", textOf({ content: contents.at(-1) })].every(
      (text) => wordsOf(text).length > 0,
    );
    if (isNext) contents.push([]);
    contents.at(-1).push(part);
  }
  return contents.map((content) => ({ role: "user", content }));
}

const textsOf = ({ content }) =>
  Array.isArray(content) ? content.map(({ text = "" }) => text) : [content ?? ""];

function lineOf(role, message, calls) {
  return [
    `${role}:`,
    ...textsOf(message).flatMap(wordsOf),
    ...calls.map((call) => `call(${[call.name, ...wordsOf(call.arguments)].join(" ")})`),
    ...partsOf(message, "image", "image_url").map(() => "[image]"),
  ].join(" ");
}
