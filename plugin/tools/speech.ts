// In a chat where only the `message` tool may reply, the host delivers speech for its own runtimes alone.
import { OPTIONAL } from "../openclaw/optional.js";
import type { Attempt, HostTool, HostToolResult } from "../types.js";

/** Tells the model to send the audio, since the tool's description says that it has been sent. */
export async function withSpeechAdvice(
  attempt: Attempt,
  tool: HostTool,
  result: HostToolResult,
): Promise<HostToolResult> {
  if (tool.name !== "tts" || attempt.sourceReplyDeliveryMode !== "message_tool_only") return result;
  const [path] = (await OPTIONAL.speech.load())?.getCoreTtsToolResultMediaUrls(result) ?? [];
  if (!path) return result;
  const text = `This audio has NOT been sent. Send it with \`message\`, with asVoice true and media ${JSON.stringify(path)}.`;
  return { ...result, content: [...result.content, { type: "text", text }] };
}
