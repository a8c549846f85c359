// A chat channel named "post". All that reaches one of its chats is noted as "delivery".
import { randomUUID } from "node:crypto";
import { dispatchReplyWithBufferedBlockDispatcher } from "openclaw/plugin-sdk/reply-runtime";
import { note } from "./record.mjs";

async function send({ to, text, mediaUrl }) {
  note("delivery", { by: "tool", to, text, mediaUrl });
  return { channel: "post", messageId: randomUUID(), chatId: to };
}

export const channel = {
  id: "post",
  meta: { id: "post", label: "Post", selectionLabel: "Post", docsPath: "/post", blurb: "Tests" },
  capabilities: { chatTypes: ["direct", "group"], media: true },
  config: {
    listAccountIds: () => ["default"],
    resolveAccount: () => ({ accountId: "default", enabled: true }),
    isConfigured: () => true,
  },
  agentPrompt: {
    messageToolHints: () => ["- The post takes postcards."],
    reactionGuidance: () => ({ level: "minimal" }),
  },
  messaging: { targetResolver: { looksLikeId: () => true } },
  outbound: { deliveryMode: "direct", sendText: send, sendMedia: send },
};

/**
 * Hands OpenClaw an inbound message, and resolves when all replies are out. With `steers`, a message
 * may join a running turn, and resolves once OpenClaw has taken it; without, it waits for that turn.
 */
export function receive(cfg, { chat, sender, text, context, blocks = false, steers, options }) {
  const ctx = {
    Body: text,
    From: `post:${sender}`,
    To: chat,
    SessionKey: `agent:main:post:${context?.ChatType ?? "direct"}:${chat}`,
    ChatType: "direct",
    SenderId: sender,
    Provider: "post",
    Surface: "post",
    OriginatingChannel: "post",
    OriginatingTo: chat,
    MessageSid: randomUUID(),
    CommandAuthorized: true,
    ...context,
  };
  return dispatchReplyWithBufferedBlockDispatcher({
    cfg,
    ctx,
    dispatcherOptions: {
      deliver: async (payload, { kind }) => note("delivery", { by: kind, to: chat, ...payload }),
    },
    replyOptions: {
      disableBlockStreaming: !blocks,
      onPartialReply: ({ text }) => note("preview", { text }),
      onReasoningStream: ({ text }) => note("reasoning", { text }),
      ...(steers && { turnAdoptionLifecycle: { onAdopted: () => note("adopted", { text }) } }),
      ...options,
    },
  });
}
