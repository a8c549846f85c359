// Tells a request for a summary from a turn's.

const SUMMARIZER = /You summarize a conversation|You are a context summarization assistant/;

/** Ours, the built-in runtime's, or the Copilot runtime's own. */
export function isSummary({ headers, systemPrompt, toolNames }) {
  if (headers["x-interaction-type"] === "conversation-compaction") return true;
  return toolNames.length === 0 && SUMMARIZER.test(systemPrompt);
}
