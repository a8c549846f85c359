// One runtime's part in a scenario: a chat, a scripted model, and what was seen of both.
import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { configureForTest, newChatId, sessionOf } from "../host/support.mjs";
import { Chat } from "../rig/chat.mjs";
import { defaultModel } from "../rig/config.mjs";
import { MODELS, PARITY_MODELS, PARITY_PROVIDERS } from "../rig/host.mjs";
import { gate, until } from "../rig/wait.mjs";
import { PIXEL } from "../rig/witness/tools.mjs";
import { sentLines, storedLines, wordsOf } from "./lines.mjs";
import { kindOf, overflow, promptTokens, usualReply, withUsage } from "./script.mjs";

export const PATIENCE = { timeoutMs: 30_000, intervalMs: 50 };

/** An attachment for `chat.send`. */
export const PHOTO = {
  type: "image",
  mimeType: "image/png",
  fileName: "photo.png",
  content: PIXEL,
};

export class Side {
  /** Each also has its `kind`, its `tokens`, and `refused` if it was over the window. */
  requests = [];
  /** Answers a turn's request once the queue is empty. */
  standingReply = usualReply;
  #queue = [];
  #finals = [];
  #via;
  #chatId = newChatId();

  /** `via` is "live" for `chat.send`, or "direct" or "group" for the witness's channel. */
  constructor(host, runtime, via = "live") {
    this.host = host;
    this.runtime = runtime;
    this.provider = PARITY_PROVIDERS[runtime];
    this.#via = via;
    const name = via === "live" ? randomUUID() : `post:${via}:${this.#chatId}`;
    this.chat = new Chat(host.gateway, `agent:main:${name}`);
  }

  /** Takes an id in PARITY_MODELS, or a whole reference. */
  select(model) {
    return this.chat.select(
      model.includes("/") ? model : `${this.provider}/${model}`,
      this.runtime,
    );
  }

  /** Changes the default model, because one that a chat selects has no fallbacks. */
  async useFallback(primary, fallback) {
    const [first, second] = [primary, fallback].map((id) => `${this.provider}/${id}`);
    const models = defaultModel({ primary: first, fallbacks: [second] });
    await configureForTest(this.host, models, defaultModel(MODELS.byok));
    await this.chat.patch({ model: null, agentRuntime: null });
  }

  /** Each reply answers one request of a turn. Summaries and memory flushes take none. */
  enqueue(...replies) {
    this.#queue.push(...replies);
  }

  /** Resolves when the turn ends. `fields` go to `chat.send` or to the channel. */
  async say(text, fields) {
    if (this.#via !== "live") {
      const context = { ChatType: this.#via, WasMentioned: true, ...fields?.context };
      return this.host.witness.receive({
        chat: this.#chatId,
        text,
        steers: true,
        ...fields,
        context,
      });
    }
    const turn = await this.chat.send(text, fields);
    const words = wordsOf(turn.text).join(" ");
    if (!text.startsWith("/")) this.#finals.push(turn.state === "final" ? words : turn.state);
    return turn;
  }

  /** Sends a message into a running live turn, and resolves once the gateway has taken it. */
  interject(text, fields) {
    const turn = this.chat.start(text, fields);
    turn.done.catch(() => {});
    return turn.accepted;
  }

  /** Stops a live turn once `half` of its answer has been shown. */
  async stopAfter(text, half) {
    const shown = gate();
    this.enqueue({ text: half, end: "stall" });
    const turn = this.say(text, { onDelta: shown.open });
    await Promise.race([shown, turn]);
    await this.chat.abort();
    await turn;
    await this.idle();
  }

  /** Needs `allowHeartbeats` first. */
  async silentHeartbeat() {
    this.enqueue("NO_REPLY");
    const params = { reason: "manual", sessionKey: this.chat.sessionKey };
    const { status, reason } = await until(async () => {
      const beat = await this.host.witness.call("heartbeat", params);
      return beat.reason !== "requests-in-flight" && beat;
    }, PATIENCE);
    if (status !== "ran") throw new Error(`The heartbeat did not run: ${reason}`);
  }

  /** Moves the chat to the other runtime for one message. Returns the side that saw that turn. */
  async onOtherRuntime(text) {
    const other = new Side(this.host, this.runtime === "copilot" ? "openclaw" : "copilot");
    other.chat = this.chat;
    await other.select("large");
    this.host.model.enqueue((request) => other.answer(request));
    await other.say(text);
    expect(other.requests).toMatchObject([{ runtime: other.runtime }]);
    return other;
  }

  idle() {
    const { gateway } = this.host;
    return until(async () => {
      const { sessionKey } = this.chat;
      const { sessionInfo } = await gateway.client.request("chat.history", {
        sessionKey,
        limit: 1,
      });
      return !sessionInfo.hasActiveRun;
    }, PATIENCE);
  }

  /** The accepted requests of a kind. */
  accepted(kind = "turn") {
    return this.requests.filter((request) => request.kind === kind && !request.refused);
  }

  get lastRequest() {
    return this.accepted().at(-1);
  }

  get lastSent() {
    return sentLines(this.lastRequest);
  }

  /** The words of each final answer. A live turn that did not end well is "error" or "aborted". */
  async handed() {
    if (this.#via === "live") return this.#finals;
    const deliveries = await this.host.witness.saw("delivery");
    return deliveries
      .filter(({ to }) => to === this.#chatId)
      .map(({ text = "", isError }) => (isError ? "error" : wordsOf(text).join(" ")))
      .filter(Boolean);
  }

  /** The events on the transcript's active branch. */
  async events() {
    const all = await this.host.witness.call("transcript", await sessionOf(this.host, this.chat));
    const byId = new Map(all.map((event) => [event.id, event]));
    const branch = [];
    for (let event = all.at(-1); event; event = event.parentId && byId.get(event.parentId)) {
      branch.unshift(event);
    }
    return branch;
  }

  async transcript() {
    return storedLines(await this.events());
  }

  async answer(request) {
    const window = this.#windowOf(request.body.model);
    const tokens = promptTokens(request);
    this.requests.push(
      Object.assign(request, { kind: kindOf(request), tokens, refused: tokens > window }),
    );
    if (request.refused) return overflow(tokens, window);
    const next = request.kind === "turn" ? (this.#queue.shift() ?? this.standingReply) : usualReply;
    return withUsage(typeof next === "function" ? await next(request) : next, tokens);
  }

  #windowOf(model) {
    const named = ({ id }) => id === model;
    const listed = this.host.github.models.find(named);
    return listed?.capabilities.limits.max_prompt_tokens ?? PARITY_MODELS.find(named).contextWindow;
  }
}

export function allowHeartbeats(host) {
  const beating = (heartbeat) => ({ agents: { defaults: { heartbeat } } });
  return configureForTest(
    host,
    beating({ every: "24h", target: "none" }),
    beating({ every: "0m", target: null }),
  );
}
