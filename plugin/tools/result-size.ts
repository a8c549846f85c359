import { resolveLiveToolResultMaxChars, sliceToolResultTextToBudget } from "../openclaw/tools.js";
import type { Attempt, HostToolResult } from "../types.js";

type Content = HostToolResult["content"];

/** Cuts a result's text to the share of the context that OpenClaw allows one result. */
export function fitToContext(content: Content, { contextTokenBudget }: Attempt): Content {
  if (!contextTokenBudget) return content;
  let room = resolveLiveToolResultMaxChars({ contextWindowTokens: contextTokenBudget });
  return content.map((block) => {
    if (block.type !== "text") return block;
    const kept = sliceToolResultTextToBudget(block.text, room);
    room -= kept.length;
    const cut = block.text.length - kept.length;
    if (cut === 0) return block;
    return {
      ...block,
      text: `${kept}\n[${cut} more characters were cut. Ask for a smaller part.]`,
    };
  });
}
