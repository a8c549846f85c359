// 30 tools (50 KB), a 20 KB system prompt, and 2 KB of history a turn.
const WORDS = "the agent reads each file and then writes a short note about what changed".split(
  " ",
);

export function prose(bytes, seed = 0) {
  let text = "";
  for (let at = seed; text.length < bytes; at++)
    text += `${WORDS[(at * at + seed) % WORDS.length]} `;
  return text;
}

export function makeTools(count) {
  const field = (at) => [`field_${at}`, { type: "string", description: prose(100, at) }];
  return Array.from({ length: count }, (_, at) => ({
    name: `tool_${at}`,
    description: prose(450, at),
    parameters: {
      type: "object",
      properties: Object.fromEntries(Array.from({ length: 8 }, (_, n) => field(n + at))),
    },
    execute: () => "ok",
  }));
}

export const TOOLS = makeTools(30);
export const SYSTEM_MESSAGE = prose(20_000);
export const PROMPT = prose(1000, 1);
export const ANSWER = prose(1000, 2);
/** Large enough that no history of the benchmarks is compacted. */
export const CONTEXT_TOKENS = 10_000_000;
export const KEY = "sk-bench-0123456789abcdef";
