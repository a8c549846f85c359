// One HTTP request as a rig server saw it: `method`, `path`, `headers`, `raw` and the parsed `body`,
// with readers for the chat-completions format, such as `model.requests.at(-1).lastUserMessage`.
import { text as readText } from "node:stream/consumers";

export class RecordedRequest {
  static async read(incoming, response) {
    // Asked first, so that a client that leaves in mid-upload is noticed too.
    const outcome = new Promise((resolve) =>
      response.once("close", () => resolve(response.writableFinished ? "finished" : "closed")),
    );
    return new RecordedRequest(incoming, await readText(incoming), outcome);
  }

  constructor(incoming, raw, outcome) {
    this.method = incoming.method;
    this.path = incoming.url;
    this.headers = incoming.headers;
    /** The common name of the client's TLS certificate, if it sent one. */
    this.clientName = incoming.socket.getPeerCertificate?.()?.subject?.CN;
    this.raw = raw;
    this.body = parseJson(raw);
    /** Resolves with "finished", or with "closed" if the socket closed before the reply ended. */
    this.outcome = outcome;
  }

  /** Which agent runtime sent it: "copilot", or "openclaw" for the built-in one. */
  get runtime() {
    return "x-initiator" in this.headers ? "copilot" : "openclaw";
  }

  get bearerToken() {
    return this.headers.authorization?.replace(/^(Bearer|token) /i, "");
  }

  get messages() {
    return this.body?.messages ?? [];
  }

  /** Each message as JSON. Keys are sorted: the runtime reorders them at a resume, and no model sees that. */
  get messageBytes() {
    const sorted = (_, value) =>
      value?.constructor === Object
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a.localeCompare(b)))
        : value;
    return this.messages.map((message) => JSON.stringify(message, sorted));
  }

  /** The text of all messages, the system prompt included. */
  get text() {
    return this.messages.map(textOf).join("\n");
  }

  get systemPrompt() {
    return this.#textsOf("system", "developer").join("\n");
  }

  get userMessages() {
    return this.#textsOf("user");
  }

  get lastUserMessage() {
    return this.userMessages.at(-1);
  }

  get toolNames() {
    return (this.body?.tools ?? []).map((tool) => tool.function.name);
  }

  /** The text of every tool result in the history, oldest first. */
  get toolResults() {
    return this.#textsOf("tool");
  }

  #textsOf(...roles) {
    return this.messages.filter(({ role }) => roles.includes(role)).map(textOf);
  }
}

/** The text of a model or transcript message, whose content is a string or a list of parts. */
export function textOf(message) {
  const content = message?.content ?? "";
  return typeof content === "string" ? content : content.map((part) => part.text ?? "").join("");
}

function parseJson(raw) {
  try {
    return JSON.parse(raw);
  } catch {
    return undefined;
  }
}
