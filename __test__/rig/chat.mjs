// One conversation on a gateway. It stays usable across a restart.
//
//   const chat = await gateway.openChat({ model: "mine/m1" });
//   const { state, text, error, deltas, agentEvents } = await chat.send("Hello");
//   const turn = chat.start("Go on");   // turn.deltas grows until turn.done resolves
//   await chat.abort(); await chat.history(); await chat.send("/reset");
import { randomUUID } from "node:crypto";
import { textOf } from "./request.mjs";
import { until } from "./wait.mjs";

const LAST_STATES = ["final", "error", "aborted"];

export class Chat {
  #gateway;

  constructor(gateway, sessionKey) {
    this.#gateway = gateway;
    this.sessionKey = sessionKey;
  }

  /** `params` go to `chat.send`; `onDelta` and `onAgentEvent` see events as they arrive. */
  start(message, { onDelta, onAgentEvent, ...params } = {}) {
    const { client } = this.#gateway;
    const runId = randomUUID();
    const turn = { runId, deltas: [], agentEvents: [] };

    const recordAgentEvent = (event) => {
      if (event.runId !== runId) return;
      turn.agentEvents.push(event);
      onAgentEvent?.(event);
    };
    const recordDelta = (event) => {
      if (event.runId !== runId || event.state !== "delta") return;
      turn.deltas.push(event.deltaText);
      onDelta?.(event.deltaText);
    };
    client.on("agent", recordAgentEvent).on("chat", recordDelta);

    const ended = client.waitFor(
      "chat",
      (event) => event.runId === runId && LAST_STATES.includes(event.state),
    );
    const accepted = this.#request("chat.send", { message, idempotencyKey: runId, ...params });
    const done = Promise.all([ended, accepted])
      .then(([last]) => ({
        ...turn,
        last,
        state: last.state,
        text: textOf(last.message),
        error: last.errorMessage,
      }))
      .finally(() => client.off("agent", recordAgentEvent).off("chat", recordDelta));
    return { ...turn, accepted, done };
  }

  /** Resolves when the turn ends, with `state` "final", "error" or "aborted". */
  send(message, options) {
    return this.start(message, options).done;
  }

  abort() {
    return this.#request("chat.abort");
  }

  async history(params) {
    return (await this.#request("chat.history", params)).messages;
  }

  /** Names the runtime too, because a chat would otherwise keep its last one. */
  select(model, runtime = "copilot") {
    const choose = () => this.patch({ model, agentRuntime: runtime });
    return choose().catch(async (error) => {
      // OpenClaw's catalog may be from before the test set its token.
      if (!error.message.includes("Refresh the model catalog")) throw error;
      await this.#gateway.client.request("models.list", { refresh: true });
      return choose();
    });
  }

  /** OpenClaw still writes to a session just after a turn's last event, and then asks for a retry. */
  patch(fields) {
    const params = { key: this.sessionKey, ...fields };
    return until(() =>
      this.#gateway.client.request("sessions.patch", params).catch((error) => {
        if (!error.message.endsWith("Retry the request.")) throw error;
      }),
    );
  }

  #request(method, params) {
    return this.#gateway.client.request(method, { sessionKey: this.sessionKey, ...params });
  }
}
