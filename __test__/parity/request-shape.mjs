// A request to any of the five APIs, without its words. What is left out here differs on purpose.

/** Each is in one message of the scenario. The built-in runtime also sends messages of context. */
const MARKERS = /ask-1|call1|notes-1/;

export function shapeOf({ path, body }) {
  const { messages, input, system, instructions, tools = [], ...settings } = body;
  const [first, ...rest] = messages ?? input;
  const conversation = [first, ...rest.filter(isOfScenario)];
  // With `requiresAssistantAfterToolResult`, the built-in runtime puts a reply before its context.
  if (conversation.at(-1).role === "assistant") conversation.pop();
  // It is the chat's id, and each runtime has a chat of its own.
  if (settings.prompt_cache_key) settings.prompt_cache_key = "set";
  // OpenAI refuses it in a request without tools, where only the built-in runtime sends it.
  if (tools.length === 0) delete settings.parallel_tool_calls;
  return {
    path: path.replace(/^\/[^/]+/, ""),
    settings,
    instructions: typeof instructions,
    // The built-in runtime splits its system prompt in two blocks, and marks the first.
    systemMarks: marksIn(system),
    // The built-in runtime sorts its tools, so the mark on the last is on another.
    toolMarks: marksIn(tools),
    tools: Object.fromEntries(tools.map(toolShape).filter(([name]) => name !== "ask_user")),
    messages: conversation.map((message) => messageShape(system ? inBlocks(message) : message)),
  };
}

function isOfScenario(message) {
  return message.role !== "user" || MARKERS.test(JSON.stringify(message));
}

/** Anthropic's API defines a string as one text block, and the runtime always writes the block. */
function inBlocks(message) {
  return typeof message.content === "string"
    ? { ...message, content: [{ type: "text" }] }
    : message;
}

function marksIn(value) {
  return JSON.stringify(value ?? []).match(/"cache_control":\{[^}]*\}/g) ?? [];
}

function toolShape(tool) {
  const { description: _words, cache_control: _mark, ...declared } = tool.function ?? tool;
  return [declared.name, { ...declared, type: tool.type }];
}

function messageShape(message) {
  const { role, type, content, ...others } = message;
  // Only we send Ollama its `thinking` back, as its docs on tool calls ask.
  delete others.thinking;
  const parts = Array.isArray(content) ? content.map((part) => part.type) : undefined;
  return {
    role,
    type,
    fields: Object.keys(others).toSorted(),
    marks: marksIn(message),
    content: parts ? [...new Set(parts)] : content === null ? null : typeof content,
  };
}
