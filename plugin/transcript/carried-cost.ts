// OpenClaw adds up a chat's cost from its messages. A summary or an empty or filtered answer is billed and is no
// message, so the chat's next answer carries its cost.
import { pruneMapToMaxSize } from "openclaw/plugin-sdk/collection-runtime";
import type { Usage } from "../../lib/index.cjs";
import type { HostMessage } from "../types.js";
import { billedCost } from "./to-host.js";

const MAX_CHATS = 1024;
const creditsBySessionId = new Map<string, number>();

export function carryCost(sessionId: string, credits: number): void {
  if (credits <= 0) return;
  creditsBySessionId.set(sessionId, (creditsBySessionId.get(sessionId) ?? 0) + credits);
  pruneMapToMaxSize(creditsBySessionId, MAX_CHATS);
}

/** `usage` is the message's own. A message with no bill carries nothing. */
export function withCarriedCost(
  sessionId: string,
  message: HostMessage,
  usage: Usage | undefined,
): HostMessage {
  const carried = creditsBySessionId.get(sessionId);
  if (!carried || usage?.credits === undefined || message.role !== "assistant") return message;
  creditsBySessionId.delete(sessionId);
  const cost = { ...message.usage.cost, ...billedCost({ credits: usage.credits + carried }) };
  return { ...message, usage: { ...message.usage, cost } };
}
