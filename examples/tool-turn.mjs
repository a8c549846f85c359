// One tool-calling turn on your own model endpoint, with the library alone:
//
//   MODEL_BASE_URL=https://api.example.com/v1 MODEL_ID=my-model MODEL_API_KEY=... node tool-turn.mjs
import { createCopilotClientPool } from "@openclaw/copilot";

const { MODEL_BASE_URL, MODEL_ID, MODEL_API_KEY } = process.env;
if (!MODEL_BASE_URL || !MODEL_ID) {
  console.error("Set MODEL_BASE_URL, MODEL_ID and, if the endpoint takes a key, MODEL_API_KEY.");
  process.exit(1);
}

const countLetter = {
  name: "count_letter",
  description: "Counts how often a letter occurs in a word.",
  parameters: {
    type: "object",
    properties: { word: { type: "string" }, letter: { type: "string" } },
    required: ["word", "letter"],
  },
  execute: (_callId, { word, letter }) => String(word.split(letter).length - 1),
};

const pool = await createCopilotClientPool();
try {
  const { usage, toolsStarted } = await pool.runTurn({
    model: {
      provider: "example",
      id: MODEL_ID,
      api: "openai-completions",
      baseUrl: MODEL_BASE_URL,
      // Admits a server on this machine or its network. Without it, only public HTTPS is.
      request: { allowPrivateNetwork: true },
    },
    resolvedApiKey: MODEL_API_KEY,
    incognito: true,
    systemMessage: "Count with the tool, and answer in one sentence.",
    prompt: "How many times does r occur in strawberry?",
    tools: [countLetter],
    onEvent(event) {
      if (event.type === "text") process.stdout.write(event.delta);
    },
  });
  console.log(`\nTool calls: ${toolsStarted}. Tokens: ${usage.total}.`);
} finally {
  await pool.dispose();
}
