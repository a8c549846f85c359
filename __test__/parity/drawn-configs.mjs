// Seeded endpoint configs, over all that OpenClaw documents for a custom provider's model.
import { seededRandom } from "../soak/script.mjs";

const APIS = [
  "openai-completions",
  "openai-completions",
  "openai-responses",
  "azure-openai-responses",
  "anthropic-messages",
  "ollama",
];
const MODEL_IDS = [
  "house-model",
  "house-model",
  "qwen3:8b",
  "gpt-4.1",
  "gpt-5",
  "gpt-5.4",
  "o3",
  "claude-haiku-4-5",
  "claude-sonnet-4-6",
  "claude-opus-4-7",
  "gemini-3-pro-preview",
  "deepseek-v4-flash",
  "mimo-v2.5-pro",
];
const THINK_LEVELS = ["off", "minimal", "low", "medium", "adaptive", "high", "xhigh", "max"];
const FLAGS = [
  "supportsStore",
  "supportsPromptCacheKey",
  "supportsDeveloperRole",
  "supportsReasoningEffort",
  "supportsTemperature",
  "supportsUsageInStreaming",
  "supportsInstructions",
  "supportsTools",
  "supportsStrictMode",
  "supportsJsonSchemaResponseFormat",
  "supportsLongCacheRetention",
  "requiresStringContent",
  "strictMessageKeys",
  "requiresToolResultName",
  "requiresAssistantAfterToolResult",
  "requiresThinkingAsText",
  "requiresReasoningContentOnAssistantMessages",
  "requiresOpenAiAnthropicToolPayload",
];
const COMPAT = {
  ...Object.fromEntries(FLAGS.map((flag) => [flag, [true, false]])),
  cacheControlFormat: ["anthropic"],
  maxTokensField: ["max_tokens", "max_completion_tokens"],
  reasoningEffortMap: [{ low: "fast", high: "deep" }, { off: "low" }],
  supportedReasoningEfforts: [
    ["low", "high"],
    ["none", "low", "medium", "high", "xhigh", "max"],
  ],
  thinkingFormat: [
    "openai",
    "openrouter",
    "deepseek",
    "together",
    "qwen",
    "qwen-chat-template",
    "zai",
  ],
  toolCallArgumentsEncoding: ["html-entities"],
  toolSchemaProfile: ["llamacpp", "gemini"],
  unsupportedToolSchemaKeywords: [["minimum", "maxLength"]],
  visibleReasoningDetailTypes: [["response.output_text"]],
};
const PARAMS = {
  temperature: [0, 0.7],
  topP: [0.9],
  maxTokens: [10, 1500, 50_000],
  max_tokens: [700],
  frequency_penalty: [0.5],
  presencePenalty: [0.25],
  seed: [7],
  stop: ["END", ["END", "HALT"]],
  response_format: [
    { type: "json_object" },
    { type: "json_schema", json_schema: { name: "a", schema: { type: "object" } } },
  ],
  cacheRetention: ["none", "short", "long"],
  parallel_tool_calls: [true, false],
  chat_template_kwargs: [{ enable_thinking: false, custom: 1 }],
  extra_body: [
    { provider: { data_collection: "deny" } },
    { temperature: 0.1, store: true, top_k: 5 },
  ],
};
/** Ollama's own, which go on the provider's model. */
const OLLAMA_PARAMS = {
  num_ctx: [65_536],
  keep_alive: ["10m"],
  top_k: [20],
  think: [true, false],
  truncate: [true],
};

export function drawConfigs(seed, count) {
  const random = seededRandom(seed, "configs");
  const pick = (list) => list[Math.floor(random() * list.length)];
  const some = (table, chance) =>
    Object.fromEntries(
      Object.entries(table)
        .filter(() => random() < chance)
        .map(([name, values]) => [name, pick(values)]),
    );
  return Array.from({ length: count }, () => {
    const api = pick(APIS);
    return {
      api,
      model: {
        id: pick(MODEL_IDS),
        reasoning: random() < 0.7,
        maxTokens: pick([4000, 32_000]),
        compat: some(COMPAT, pick([0, 0.15, 0.4])),
        params: api === "ollama" ? some(OLLAMA_PARAMS, 0.4) : {},
      },
      params: some(PARAMS, pick([0, 0.2, 0.5])),
      thinkLevel: pick(THINK_LEVELS),
    };
  });
}
