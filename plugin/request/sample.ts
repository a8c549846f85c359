// A short conversation for the host's request builder, and what its request shows of an endpoint's rules.
import type { RequestSettings } from "../../lib/index.cjs";
import type { Fields } from "../openclaw/request-builder.js";
import type { HostModel } from "../types.js";

export interface ToolSchema {
  name: string;
  description?: string;
  parameters?: object;
}

interface Marked {
  cache_control?: { ttl?: string };
}

interface WireFunction {
  name: string;
  strict?: boolean;
  parameters?: object;
  input_schema?: object;
}

interface WireMessage extends Fields {
  role: string;
  content?: string | Marked[] | null;
}

/** The parts of all five APIs' requests that the sample shapes. */
export interface SampleRequest {
  messages?: WireMessage[];
  input?: WireMessage[];
  system?: Marked[];
  tools?: (Marked & WireFunction & { function?: WireFunction })[];
}

const THOUGHT = "A thought.";

export function sampleConversation(model: HostModel, tools: readonly ToolSchema[]): Fields {
  const text = [{ type: "text", text: "Text." }];
  const reply = { role: "assistant", api: model.api, provider: model.provider, model: model.id };
  // On completions a thought's signature names its field. The other APIs' rules for thoughts are not read.
  const thoughts =
    model.api === "openai-completions"
      ? [{ type: "thinking", thinking: THOUGHT, thinkingSignature: "reasoning_content" }]
      : [];
  const call = { id: "call1", name: "sample" };
  return {
    systemPrompt: "System.",
    tools,
    messages: [
      { role: "user", content: text },
      { ...reply, stopReason: "stop", content: [...thoughts, ...text] },
      { role: "user", content: text },
      { ...reply, stopReason: "toolUse", content: [{ type: "toolCall", ...call, arguments: {} }] },
      { role: "toolResult", toolCallId: call.id, toolName: call.name, content: text },
      { role: "user", content: text },
    ],
  };
}

export function readRules(request: SampleRequest, api: string, hasTools: boolean): RequestSettings {
  const { messages = [], input, system, tools = [] } = request;
  const [first] = input ?? messages;
  const onTools = tools.at(-1)?.cache_control;
  const blocks = system ?? (Array.isArray(first?.content) ? first.content : []);
  const onMessages = blocks.at(-1)?.cache_control;
  const mark = onTools ?? onMessages;
  return {
    systemRole: first?.role === "system" || first?.role === "developer" ? first.role : undefined,
    cacheMarks: mark && {
      ttl: mark.ttl,
      onTools: Boolean(onTools),
      onMessages: Boolean(onMessages),
    },
    strictTools: (tools[0]?.function ?? tools[0])?.strict,
    supportsTools: !hasTools || tools.length > 0,
    ...(api === "openai-completions" && completionsRules(messages)),
  };
}

function completionsRules([
  ,
  prompt,
  answer,
  ,
  calling,
  result,
  next,
]: WireMessage[]): RequestSettings {
  return {
    reasoningReplay: reasoningReplay(answer),
    requiresReasoningContent: calling?.reasoning_content !== undefined,
    requiresStringContent: typeof prompt?.content === "string",
    strictMessageKeys: result?.tool_call_id === undefined,
    requiresToolResultName: result?.name !== undefined,
    requiresAssistantAfterToolResult: next?.role === "assistant",
  };
}

function reasoningReplay(thoughtful?: WireMessage): RequestSettings["reasoningReplay"] {
  if (JSON.stringify(thoughtful?.content ?? "").includes(THOUGHT)) return "text";
  return JSON.stringify(thoughtful ?? "").includes(THOUGHT) ? "field" : "none";
}

/** By tool name: its schema as the host has fitted it to the endpoint. */
export function readSchemas({ tools = [] }: SampleRequest): Map<string, object | undefined> {
  const declared = tools.map((tool) => tool.function ?? tool);
  return new Map(
    declared.map(({ name, parameters, input_schema }) => [name, parameters ?? input_schema]),
  );
}
