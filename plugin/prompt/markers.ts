// The tags that separate OpenClaw's context from user text in a prompt.

export const CONTEXT_TAG = "openclaw_context";

const OUR_TAGS = new RegExp(`<(?=\\s*/?\\s*${CONTEXT_TAG})`, "gi");
const HOST_MARKERS = /<<<(?=(?:BEGIN|END)_OPENCLAW_INTERNAL_CONTEXT)/gi;

export function asContext(facts: string): string {
  return `<${CONTEXT_TAG}>\n${escapeMarkers(facts)}\n</${CONTEXT_TAG}>`;
}

/** Escapes tags that would open or close a context block. The host's markers stay in its own events. */
export function escapeMarkers(text: string, holdsHostEvents = false): string {
  const escaped = text.replace(OUR_TAGS, "&lt;");
  return holdsHostEvents ? escaped : escaped.replace(HOST_MARKERS, "&lt;<<");
}
