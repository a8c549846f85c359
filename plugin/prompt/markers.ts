// The markers that set OpenClaw's facts apart from what people write.

export const CONTEXT_TAG = "openclaw_context";

const OUR_TAGS = new RegExp(`<(?=\\s*/?\\s*(?:${CONTEXT_TAG}|conversation_history))`, "gi");
const HOST_MARKERS = /<<<(?=(?:BEGIN|END)_OPENCLAW_INTERNAL_CONTEXT)/gi;
const CONTEXT_BLOCK = new RegExp(`^<${CONTEXT_TAG}>.*?</${CONTEXT_TAG}>\\s*`, "s");

export function asContext(facts: string): string {
  return `<${CONTEXT_TAG}>\n${asWords(facts)}\n</${CONTEXT_TAG}>`;
}

export function withoutContext(prompt: string): string {
  return prompt.replace(CONTEXT_BLOCK, "");
}

/** Leaves the text unable to open or close a block. Only the host's own events may keep its markers. */
export function asWords(text: string, holdsHostEvents = false): string {
  const words = text.replace(OUR_TAGS, "&lt;");
  return holdsHostEvents ? words : words.replace(HOST_MARKERS, "&lt;<<");
}
