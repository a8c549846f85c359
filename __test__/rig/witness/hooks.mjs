// Each hook notes its event under its own name. Words in a text ask for more, as seen below.
import { note } from "./record.mjs";

const noting = (api) => (name, decide) =>
  api.on(name, (event, context) => {
    note(name, { event: structuredClone({ ...event, tools: undefined }), runId: context.runId });
    return decide?.(event);
  });

export function watchTools(api) {
  const on = noting(api);
  on("before_tool_call", ({ params: { text } }) => {
    if (text === "forbidden") return { block: true, blockReason: "The witness forbids it" };
    if (text === "risky") {
      return { requireApproval: { title: "Stamp", description: "Allow it?", timeoutMs: 60_000 } };
    }
  });
  on("after_tool_call");
  on("before_compaction");
  on("after_compaction");
  on("before_message_write", ({ message }) =>
    message.role === "assistant" && JSON.stringify(message.content).includes("off the record")
      ? { block: true }
      : undefined,
  );
  api.registerAgentToolResultMiddleware(
    ({ result }) => ({
      result: JSON.parse(JSON.stringify(result).replaceAll("hunter2", "*******")),
    }),
    { runtimes: ["openclaw"] },
  );
}

export function watchTurns(api) {
  const on = noting(api);
  on("before_prompt_build", ({ prompt }) => ({
    prependContext: "The witness adds this to the message.",
    appendSystemContext: "The witness adds this to the system prompt.",
    toolsAllow: prompt.includes("only read") ? ["read"] : undefined,
  }));
  on("before_agent_run", ({ prompt }) =>
    prompt.includes("contraband")
      ? { outcome: "block", reason: "contraband", message: "The witness refuses this." }
      : { outcome: "pass" },
  );
  on("before_agent_finalize", ({ lastAssistantMessage }) =>
    lastAssistantMessage.includes("draft") ? { action: "revise", reason: "Polish it." } : undefined,
  );
  on("agent_turn_prepare", ({ prompt }) =>
    prompt.includes("ask-") ? { appendContext: "note-p" } : undefined,
  );
  on("model_call_started");
  on("model_call_ended");
  on("llm_input");
  on("llm_output");
  on("agent_end");
}
