// The TypeScript plugin's design, not that plugin itself: each turn starts a proxy, resumes, sends and disconnects.
import { repeat } from "../measure.mjs";
import { PROMPT } from "../workload.mjs";
import { startProxy } from "./guarded-proxy.mjs";
import { send, sessionConfig, startClient } from "./sdk.mjs";

export { startProxy };

export async function start(baseUrl, home) {
  const client = await startClient(home);
  function openChat() {
    let sessionId;
    async function attempt(work) {
      const proxy = await startProxy(baseUrl);
      const config = sessionConfig(proxy.baseUrl, home);
      const session = await (sessionId
        ? client.resumeSession(sessionId, { ...config, continuePendingWork: false })
        : client.createSession(config));
      sessionId = session.sessionId;
      const result = await work(session);
      await proxy.close();
      await session.disconnect();
      return result;
    }
    return {
      turn: (prompt) => attempt((session) => send(session, prompt)),
      grow: (turns) => attempt((session) => repeat(turns, () => send(session, PROMPT))),
    };
  }
  return { openChat, close: () => client.stop() };
}
