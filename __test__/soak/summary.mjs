// Tells a request for a summary from a turn's.

const SUMMARIZER = /You summarize a conversation|You are a context summarization assistant/;

/** Ours, the built-in runtime's, or the Copilot runtime's own. */
export function isSummary({ lastUserMessage, systemPrompt, toolNames }) {
  if (lastUserMessage?.includes("detailed summary")) return true;
  return toolNames.length === 0 && SUMMARIZER.test(systemPrompt);
}
