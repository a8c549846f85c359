// Ways in which providers fail, as scripted replies. We wrote the bodies, in each provider's documented shape.
// `code` is the library's class for one. A failure that `lasts` comes again at each try.

const SSE = { "content-type": "text/event-stream" };
const HALF = "half-2 ";
const status = (code, body, headers) => ({ status: code, body, headers });
const openAi = (message, type, code) => ({ error: { message, type, param: null, code } });
const anthropic = (type, message) => ({ type: "error", error: { type, message } });
const gemini = (code, name, message) => [{ error: { code, message, status: name } }];
const numbered = (code, message, type) => ({ error: { code, message, type } });
const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
const afterText = (tail) => ({
  headers: SSE,
  body: event({ choices: [{ index: 0, delta: { role: "assistant", content: HALF } }] }) + tail,
});
const errorFinish = (error) =>
  afterText(
    event({ error, choices: [{ index: 0, delta: { content: "" }, finish_reason: "error" }] }),
  );
const vllm = (code, type, message, param = null) => ({ error: { message, type, param, code } });

const RATE_LIMITED = {
  "OpenAI 429": status(
    429,
    openAi("Rate limit reached for requests", "requests", "rate_limit_exceeded"),
  ),
  "Anthropic 429": status(429, anthropic("rate_limit_error", "Your account has hit a rate limit"), {
    "retry-after": "2",
  }),
  "Azure 429": status(
    429,
    numbered("429", "Requests have exceeded the call rate limit. Please retry after 1 second."),
  ),
  "Gemini 429": status(429, gemini(429, "RESOURCE_EXHAUSTED", "Resource has been exhausted")),
  "Groq 429": status(
    429,
    openAi(
      "Rate limit reached on tokens per minute (TPM): Limit 6000, Used 5800, Requested 400",
      "tokens",
      "rate_limit_exceeded",
    ),
  ),
  "OpenRouter 429 in a stream": errorFinish({ code: 429, message: "Provider returned error" }),
};

const UNAVAILABLE = {
  "OpenAI 500": status(
    500,
    openAi("The server had an error while processing your request.", "server_error"),
  ),
  "Anthropic 529": status(529, anthropic("overloaded_error", "Overloaded")),
  "Anthropic error event": afterText(
    `event: error\n${event(anthropic("overloaded_error", "Overloaded"))}`,
  ),
  "Gemini 503": status(
    503,
    gemini(503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
  ),
  "Groq 498": status(498, openAi("Flex tier capacity exceeded", "capacity_exceeded")),
  "OpenRouter 408": status(408, numbered(408, "Request timed out")),
  "OpenRouter 200 with an error": status(200, numbered(502, "Upstream error")),
  "OpenRouter error finish": errorFinish({ code: 502, message: "The upstream went away" }),
  "vLLM error in a stream": afterText(
    `${event(vllm(500, "InternalServerError", "EngineCore encountered an issue."))}data: [DONE]\n\n`,
  ),
  "llama.cpp 503": status(503, numbered(503, "Loading model", "unavailable_error")),
  "Ollama 503": status(503, { error: "server busy, please try again" }),
  // On `/v1` it is an empty chunk, and no end. `ollama.test.mjs` has that of its own API.
  "Ollama error in a stream": afterText(event({ choices: [{ index: 0, delta: { content: "" } }] })),
  "a gateway's 502 page": status(502, "<html><h1>502 Bad Gateway</h1></html>", {
    "content-type": "text/html",
  }),
  "an error event with only a message": afterText(
    `event: error\n${event({ message: "Internal server error" })}`,
  ),
  "a cut stream": { text: HALF, end: "cut" },
};

const OVERFLOW = {
  "OpenAI overflow": status(
    400,
    openAi(
      "This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens.",
      "invalid_request_error",
      "context_length_exceeded",
    ),
  ),
  "Anthropic overflow": status(
    400,
    anthropic("invalid_request_error", "prompt is too long: 9000 tokens > 8192 maximum"),
  ),
  "Anthropic 413": status(413, anthropic("request_too_large", "Request exceeds the maximum size")),
  "Gemini overflow": status(
    400,
    gemini(
      400,
      "INVALID_ARGUMENT",
      "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
    ),
  ),
  "OpenRouter overflow": status(
    400,
    numbered(
      400,
      "This endpoint's maximum context length is 8192 tokens. However, you requested about 9000 tokens.",
    ),
  ),
  "Groq overflow": status(
    400,
    openAi(
      "Please reduce the length of the messages or completion.",
      "invalid_request_error",
      "context_length_exceeded",
    ),
  ),
  "vLLM overflow": status(
    400,
    vllm(
      400,
      "BadRequestError",
      "This model's maximum context length is 8192 tokens. The prompt has 9000 input tokens.",
      "input_tokens",
    ),
  ),
  "llama.cpp overflow": status(
    400,
    numbered(
      400,
      "request (9000 tokens) exceeds the available context size (8192 tokens)",
      "exceed_context_size_error",
    ),
  ),
  "Ollama overflow": status(400, { error: "the input length exceeds the context length" }),
};

const REJECTED = {
  "OpenAI max_tokens": status(
    400,
    openAi(
      "max_tokens is too large: 4096. This model supports at most 2048 completion tokens.",
      "invalid_request_error",
    ),
  ),
  "Ollama 404": status(404, { error: "model 'large' not found" }),
  "Azure 404": status(
    404,
    numbered("DeploymentNotFound", "The API deployment for this resource does not exist."),
  ),
};

const FILTERED = { "Azure content filter": { text: HALF, finishReason: "content_filter" } };
const AUTH = {
  "OpenAI 401": status(
    401,
    openAi("Incorrect API key provided", "invalid_request_error", "invalid_api_key"),
  ),
};
const BILLING = {
  "OpenAI quota": status(
    429,
    openAi("You exceeded your current quota", "insufficient_quota", "insufficient_quota"),
  ),
  "OpenRouter 403 for credit": status(403, numbered(403, "Key limit exceeded")),
};

const rows = (table, code, lasts = false) =>
  Object.entries(table).map(([name, reply]) => ({ name, reply, code: `COPILOT_${code}`, lasts }));

export const FAILURES = [
  ...rows(RATE_LIMITED, "RATE_LIMITED"),
  ...rows(UNAVAILABLE, "PROVIDER_UNAVAILABLE"),
  ...rows(OVERFLOW, "CONTEXT_OVERFLOW"),
  ...rows(REJECTED, "REQUEST_REJECTED", true),
  ...rows(FILTERED, "CONTENT_FILTERED", true),
  ...rows(AUTH, "AUTH_REJECTED", true),
  ...rows(BILLING, "BILLING", true),
];

/** A Responses stream of commentary and then an answer. The runtime keeps them apart only across a reasoning item. */
export function inPhases(commentary, answer, { reasoningBetween } = {}) {
  const message = (phase, text) => ({
    id: `msg_${phase}`,
    type: "message",
    role: "assistant",
    status: "completed",
    phase,
    content: [{ type: "output_text", text, annotations: [] }],
  });
  const between = reasoningBetween ? [{ id: "rs_1", type: "reasoning", summary: [] }] : [];
  const output = [message("commentary", commentary), ...between, message("final_answer", answer)];
  const eventsOf = (item, output_index) => {
    const place = { item_id: item.id, output_index, content_index: 0 };
    const texts = (item.content ?? []).flatMap((part) => [
      { type: "response.content_part.added", ...place, part: { ...part, text: "" } },
      { type: "response.output_text.delta", ...place, delta: part.text },
    ]);
    return [
      { type: "response.output_item.added", output_index, item: { ...item, content: [] } },
      ...texts,
      { type: "response.output_item.done", output_index, item },
    ];
  };
  const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
  const events = [
    { type: "response.created", response: { id: "resp_1", status: "in_progress", output: [] } },
    ...output.flatMap(eventsOf),
    { type: "response.completed", response: { id: "resp_1", status: "completed", output, usage } },
  ];
  return {
    headers: SSE,
    body: events.map((data) => `event: ${data.type}\n${event(data)}`).join(""),
  };
}
