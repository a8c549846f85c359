// A wake-up that the agent answered with silence stays in the transcript, and no later turn is sent it.
import { HEARTBEAT_RESPONSE_TOOL_NAME } from "openclaw/plugin-sdk/agent-harness-runtime";
import { isSilentReplyText } from "openclaw/plugin-sdk/reply-chunking";
import { isWakePrompt } from "../openclaw/message-fields.js";
import type { HostAssistantMessage, HostMessage } from "../types.js";
import { textOf } from "./from-host.js";
import type { KeyedMessage } from "./history.js";

export async function withoutSilentHeartbeats(history: KeyedMessage[]): Promise<KeyedMessage[]> {
  const turns: KeyedMessage[][] = [[]];
  for (const entry of history) {
    if (entry.message.role === "user") turns.push([]);
    turns.at(-1)!.push(entry);
  }
  const kept: KeyedMessage[][] = [];
  for (const turn of turns) {
    if (!(await isSilentHeartbeat(turn.map(({ message }) => message)))) kept.push(turn);
  }
  return kept.flat();
}

/** `turn` is a prompt and all that followed it. */
export async function isSilentHeartbeat(turn: HostMessage[]): Promise<boolean> {
  const [prompt] = turn;
  if (prompt?.role !== "user" || !isWakePrompt(textOf(prompt.content))) return false;
  const answers = turn.filter((message) => message.role === "assistant");
  const notifies = answers.flatMap(notifyDecisions);
  if (notifies.length > 0) return !notifies.includes(true);
  const last = answers.at(-1);
  if (!last) return true;
  if (last.content.some(({ type }) => type === "toolCall")) return false;
  const text = textOf(last.content);
  // A large module, which a chat without wake-ups never needs.
  const { stripHeartbeatToken } = await import("openclaw/plugin-sdk/reply-runtime");
  return isSilentReplyText(text) || stripHeartbeatToken(text, { mode: "heartbeat" }).shouldSkip;
}

function notifyDecisions({ content }: HostAssistantMessage): boolean[] {
  return content.flatMap((block) =>
    block.type === "toolCall" && block.name === HEARTBEAT_RESPONSE_TOOL_NAME
      ? [block.arguments.notify === true]
      : [],
  );
}
