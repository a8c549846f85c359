// A context engine that hides from the model every earlier message that mentions a zebra.
import { note } from "./record.mjs";

export const contextEngine = {
  info: {
    id: "witness",
    name: "Witness",
    transcriptSemantics: {
      currentTurnFence: "before-current-turn-entry-v1",
      turnAdvancementIdempotency: "atomic-idempotent-v1",
    },
  },
  ingest: async () => ({ ingested: true }),
  compact: async () => ({ ok: true, compacted: false }),
  assemble: async ({ messages }) => ({
    messages: messages.filter(({ content }) => !JSON.stringify(content).includes("zebra")),
    estimatedTokens: 0,
    systemPromptAddition: "The engine adds this.",
  }),
  async commitTurn({ messages }) {
    note("commitTurn", { roles: messages.map(({ role }) => role) });
    return { status: "committed" };
  },
};
