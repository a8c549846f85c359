// The host calls that any harness must make for `SHORT` or `READS n m`: build and run tools, store messages, send events.
import { emitAgentEvent } from "openclaw/plugin-sdk/agent-harness-runtime";
import { createAgentHarnessToolSurfaceRuntime } from "openclaw/plugin-sdk/agent-harness-tool-runtime";
import {
  appendSessionTranscriptMessagesByIdentity,
  publishSessionTranscriptUpdateByIdentity,
} from "openclaw/plugin-sdk/session-transcript-runtime";

export async function doHostWork(attempt, answer) {
  const { agentId, config, runId, sessionId, sessionKey } = attempt;
  const [, rounds = 0, deltas] = /READS (\d+) (\d+)/.exec(attempt.prompt) ?? [];
  const target = { agentId, sessionKey, ...attempt.sessionTarget, sessionId };
  let stored = 0;

  function emit(stream, data) {
    const { lifecycleGeneration } = attempt;
    emitAgentEvent({ runId, sessionKey, sessionId, agentId, lifecycleGeneration, stream, data });
    return attempt.onAgentEvent?.({ stream, data });
  }
  async function store(fresh) {
    const messages = [{ message: { ...fresh, idempotencyKey: `${runId}:${stored++}` } }];
    const [{ message, messageId }] = await appendSessionTranscriptMessagesByIdentity({
      ...target,
      config,
      messages,
    });
    const update = { message, messageId, runId };
    await publishSessionTranscriptUpdateByIdentity({ ...target, update });
    return message.idempotencyKey;
  }

  await emit("lifecycle", { phase: "start", startedAt: Date.now() });
  const surface = createAgentHarnessToolSurfaceRuntime({
    ...attempt,
    modelToolsEnabled: true,
    executeTool: () => Promise.reject(new Error("No tool is called through the search")),
  });
  const built = attempt.hostCapabilities.createToolSurface(
    { ...attempt, ...surface, exec: { config } },
    { cwd: attempt.workspaceDir },
  );
  const { tools } = surface.compactTools(built, { localModelLeanApplied: true });

  for (let round = 0; round < rounds; round++) {
    const [name, toolCallId, args] = ["read", `${runId}-${round}`, { path: "note.txt" }];
    await store(answer([{ type: "toolCall", id: toolCallId, name, arguments: args }], "toolUse"));
    await emit("tool", { phase: "start", name, toolCallId, args });
    const result = await tools.find((tool) => tool.name === name).execute(toolCallId, args);
    if (result.content[0].text !== "A short note.") throw new Error(JSON.stringify(result));
    await emit("tool", { phase: "result", name, toolCallId, result });
    await store({ role: "toolResult", toolCallId, toolName: name, ...result, isError: false });
  }

  const text = deltas ? "a ".repeat(deltas) : "Yes.";
  await emit("assistant", { text, delta: text });
  const assistantTranscriptIdempotencyKey = await store(answer([{ type: "text", text }]));
  const phase = attempt.deferTerminalLifecycle ? "finishing" : "end";
  await emit("lifecycle", { phase, endedAt: Date.now() });
  surface.cleanup();
  return { text, assistantTranscriptIdempotencyKey, assistantTranscriptOwned: true };
}
