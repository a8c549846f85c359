// An operator's connection to a gateway, over Node's own WebSocket. `gateway.client` is one.
//
//   await client.request("models.list", {});
//   await client.waitFor("chat", ({ state }) => state === "final");
import { randomUUID } from "node:crypto";
import { EventEmitter, setMaxListeners } from "node:events";

const PROTOCOL = 4;

/** Emits each gateway event under its own name, such as "chat" and "agent". */
export class GatewayClient extends EventEmitter {
  #socket;
  #responses = new EventEmitter();
  #closed = new AbortController();

  static async connect(url, token) {
    const client = new GatewayClient(url);
    try {
      await client.waitFor("connect.challenge");
      await client.request("connect", {
        minProtocol: PROTOCOL,
        maxProtocol: PROTOCOL,
        // OpenClaw's documented identity for a local helper that holds the token, with no pairing.
        client: { id: "gateway-client", mode: "backend", version: "1", platform: process.platform },
        role: "operator",
        scopes: ["admin", "read", "write", "approvals", "questions"].map((s) => `operator.${s}`),
        caps: ["tool-events", "approvals"],
        auth: { token },
      });
    } catch (error) {
      client.close();
      throw error;
    }
    return client;
  }

  constructor(url) {
    super();
    setMaxListeners(0, this, this.#closed.signal);
    this.#socket = new WebSocket(url);
    this.#socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      if (frame.type === "res") this.#responses.emit(frame.id, frame);
      else this.emit(frame.event, frame.payload);
    };
    this.#socket.onerror = () => this.#closed.abort(new Error(`Cannot reach ${url}`));
    this.#socket.onclose = ({ code, reason }) =>
      this.#closed.abort(new Error(`The gateway closed the connection: ${code} ${reason}`));
  }

  async request(method, params = {}) {
    const id = randomUUID();
    this.#socket.send(JSON.stringify({ type: "req", id, method, params }));
    const { ok, payload, error } = await this.#next(this.#responses, id);
    if (ok) return payload;
    throw Object.assign(new Error(`${method}: ${error.message}`), { code: error.code });
  }

  /** The payload of the next such event that `matches`. */
  waitFor(event, matches) {
    return this.#next(this, event, matches);
  }

  close() {
    this.#socket.close();
  }

  #next(emitter, event, matches = () => true) {
    const { signal } = this.#closed;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const onClose = () => reject(signal.reason);
      signal.addEventListener("abort", onClose);
      emitter.on(event, function onEvent(payload) {
        if (!matches(payload)) return;
        emitter.off(event, onEvent);
        signal.removeEventListener("abort", onClose);
        resolve(payload);
      });
    });
  }
}
