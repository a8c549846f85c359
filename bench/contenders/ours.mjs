// Each contender's `start(baseUrl, home)` gives `openChat()` and `close()`; a chat has `turn(prompt)` and `grow(turns)`.
import { randomUUID } from "node:crypto";
import {
  createCopilotByokProxy,
  createCopilotClientPool,
  resolveCopilotProvider,
} from "@openclaw/copilot";
import { byokModel } from "../../__test__/rig/fixtures.mjs";
import { repeat } from "../measure.mjs";
import { CONTEXT_TOKENS, KEY, PROMPT, SYSTEM_MESSAGE, TOOLS } from "../workload.mjs";

export const accessTo = (baseUrl) => ({
  model: byokModel({ baseUrl }, { contextWindow: CONTEXT_TOKENS }),
  resolvedApiKey: KEY,
});

export async function start(baseUrl, copilotHome) {
  const pool = await createCopilotClientPool({ idleTtlMs: 3_600_000 });
  function openChat() {
    const session = {
      ...accessTo(baseUrl),
      copilotHome,
      sessionId: randomUUID(),
      systemMessage: SYSTEM_MESSAGE,
      tools: TOOLS,
    };
    async function turn(prompt) {
      let streamed = "";
      await pool.runTurn({
        ...session,
        prompt,
        onEvent: (event) => void (event.type === "text" && (streamed += event.delta)),
      });
      return streamed;
    }
    return { turn, grow: (turns) => repeat(turns, () => turn(PROMPT)) };
  }
  return { openChat, close: pool.dispose };
}

export async function startProxy(baseUrl, requestSettings) {
  const { provider, close } = await createCopilotByokProxy(
    await resolveCopilotProvider(accessTo(baseUrl)),
    { requestSettings },
  );
  return { baseUrl: provider.baseUrl, key: provider.bearerToken ?? provider.apiKey, close };
}
