// Two harnesses with no model, runtime or prompt, so that their turns show what the host costs.
import { doHostWork } from "./host-work.mjs";

const zero = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

function answer({ provider, modelId, model }, content, stopReason = "stop") {
  return {
    role: "assistant",
    content,
    api: model.api,
    provider,
    model: modelId,
    usage: { ...zero, totalTokens: 0, cost: { ...zero, total: 0 } },
    stopReason,
    timestamp: Date.now(),
  };
}

/** `work` returns the answer's text, and any more fields of the result. */
const harness = (id, work) => ({
  id,
  label: id,
  supports: ({ requestedRuntime }) => ({ supported: requestedRuntime === id }),
  async runAttempt(attempt) {
    const { text, ...fields } = await work(attempt, answer.bind(null, attempt));
    return {
      terminal: { kind: "ok" },
      sessionIdUsed: attempt.sessionId,
      assistantTexts: [text],
      lastAssistant: answer(attempt, [{ type: "text", text }]),
      messagesSnapshot: [],
      toolMetas: [],
      ...fields,
    };
  },
});

export default {
  id: "floors",
  register(api) {
    api.registerAgentHarness(harness("constant", () => ({ text: "Yes." })));
    api.registerAgentHarness(harness("host-work", doHostWork));
  },
};
