// Tells a request for a summary from a turn's.

const SUMMARIZER = /You summarize a conversation|You are a context summarization assistant/;

/** Ours, or the built-in runtime's. */
export function isSummary({ systemPrompt, toolNames }) {
  return toolNames.length === 0 && SUMMARIZER.test(systemPrompt);
}
