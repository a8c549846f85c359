// The runtime's own cost: the official SDK on an attached session, with no proxy and no stored binding.
import { repeat } from "../measure.mjs";
import { PROMPT } from "../workload.mjs";
import { send, sessionConfig, startClient } from "./sdk.mjs";

export async function start(baseUrl, home) {
  const client = await startClient(home);
  function openChat() {
    let session;
    const turn = async (prompt) =>
      send((session ??= await client.createSession(sessionConfig(baseUrl, home))), prompt);
    return { turn, grow: (turns) => repeat(turns, () => turn(PROMPT)) };
  }
  return { openChat, close: () => client.stop() };
}
