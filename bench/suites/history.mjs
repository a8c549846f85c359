// What keeps a conversation whole: rebuilds, writes ahead, summaries and errors.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { createCopilotClientPool } from "@openclaw/copilot";
import { scratchDir } from "../../__test__/rig/scratch.mjs";
import { memoryTranscript } from "../../__test__/rig/transcript.mjs";
import { PIXEL } from "../../__test__/rig/witness/tools.mjs";
import { accessTo } from "../contenders/ours.mjs";
import { atTenTimes, interleave, row, timed } from "../measure.mjs";
import { ANSWER, PROMPT, SYSTEM_MESSAGE, TOOLS } from "../workload.mjs";

/** Four messages to an exchange, with a tool call in each and an image in every tenth. */
function chatOf(messageCount) {
  const exchange = (_, at) => {
    const images = at % 10 ? [] : [{ data: PIXEL, mimeType: "image/png" }];
    const call = { id: `call_${at}`, name: "tool_0", arguments: {} };
    return [
      { role: "user", text: PROMPT, images },
      { role: "assistant", text: "", toolCalls: [call] },
      {
        role: "toolResult",
        toolCallId: call.id,
        toolName: call.name,
        text: PROMPT,
        isError: false,
      },
      { role: "assistant", text: ANSWER },
    ];
  };
  const messages = Array.from({ length: messageCount / 4 }, exchange).flat();
  return memoryTranscript(messages.map((message, at) => ({ ...message, id: `m${at}` })));
}

export async function* measure({ upstream }) {
  const access = accessTo(upstream.baseUrl);
  const model = { ...access.model, input: ["text", "image"] };
  const copilotHome = await scratchDir("history");
  // With no idle session allowed, a chat's second turn resumes.
  await using pool = await createCopilotClientPool({ maxSessions: 0 });
  const newChat = (messageCount, fields) => ({
    ...access,
    model,
    copilotHome,
    sessionId: randomUUID(),
    transcript: chatOf(messageCount),
    systemMessage: SYSTEM_MESSAGE,
    tools: TOOLS,
    prompt: "SHORT",
    ...fields,
  });

  const origins = { ours: "rebuilt", resume: "resumed" };
  yield row(
    "A turn with a rebuild of 2,000 messages",
    "ms",
    await interleave(origins, 11, async (origin) => {
      const chat = newChat(2000);
      if (origin === "resumed") await pool.runTurn(chat);
      // The session of the turn before is still being detached.
      await sleep(500);
      const millis = await timed(() => pool.runTurn(chat));
      const { session } = (await pool.stats()).recentTurns.at(-1);
      if (session !== origin) throw new Error(`The session was ${session}, not ${origin}`);
      return millis;
    }),
  );

  const turnOf = (chat) => () => pool.runTurn(chat);
  yield* atTenTimes({
    "Rebuild, 200 messages": (scale) => turnOf(newChat(200 * scale)),
    "A turn that stores each call and result, 5 rounds": (scale) =>
      turnOf(newChat(0, { prompt: `ROUNDS ${5 * scale}` })),
    "A summary in parts for a 48,000-token window, 400 messages": (scale) => {
      let isCompacted = false;
      const onEvent = ({ compaction }) => void (isCompacted ||= compaction?.compacted);
      const chat = newChat(400 * scale, { model: { ...model, contextWindow: 48_000 }, onEvent });
      return async () => {
        await pool.runTurn(chat);
        if (!isCompacted) throw new Error("The chat was not summarized");
      };
    },
    "An error that echoes the key, 20 KB": (scale) => {
      const turn = turnOf(newChat(0, { prompt: `ECHO ${20_000 * scale}` }));
      return async () => {
        const { status } = await turn().catch((error) => error);
        if (status !== 400) throw new Error(`The turn ended with the status ${status}`);
      };
    },
  });
}
