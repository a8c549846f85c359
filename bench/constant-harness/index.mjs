// A harness that does nothing, so that its turns show what the host costs by itself.
const zero = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export default {
  id: "constant",
  register(api) {
    api.registerAgentHarness({
      id: "constant",
      label: "Constant",
      supports: ({ requestedRuntime }) => ({ supported: requestedRuntime === "constant" }),
      async runAttempt({ sessionId, provider, modelId, model }) {
        const usage = { ...zero, totalTokens: 0, cost: { ...zero, total: 0 } };
        const content = [{ type: "text", text: "Yes." }];
        const lastAssistant = {
          role: "assistant",
          content,
          api: model.api,
          provider,
          model: modelId,
          usage,
          stopReason: "stop",
          timestamp: Date.now(),
        };
        return {
          terminal: { kind: "ok" },
          sessionIdUsed: sessionId,
          assistantTexts: ["Yes."],
          lastAssistant,
          messagesSnapshot: [],
          toolMetas: [],
        };
      },
    });
  },
};
