// The walk's two chats, as their users see them. `shown` has the marks that reached the user.
import { Chat } from "../rig/chat.mjs";
import { textOf } from "../rig/request.mjs";
import { witnessOn } from "../rig/witness.mjs";
import { Ledger } from "./ledger.mjs";
import { marksIn } from "./marks.mjs";

class WalkedChat extends Chat {
  ledger = new Ledger();
  shown = new Set();
  model = "m1";

  constructor(gateway, sessionKey, runtime) {
    super(gateway, sessionKey);
    this.gateway = gateway;
    this.witness = witnessOn(gateway);
    this.runtime = runtime;
  }

  switchTo(fields) {
    const { model, runtime } = Object.assign(this, fields);
    return this.select(`on-${runtime}/${model}`, runtime);
  }

  see(text = "") {
    for (const mark of marksIn(text)) this.shown.add(mark);
  }

  async seeDeliveries() {
    const record = await this.witness.call("forget");
    for (const { kind, text } of record) if (kind === "delivery") this.see(text);
  }
}

/** The main chat, with live text. Heartbeats run in it. */
export class DirectChat extends WalkedChat {
  constructor(gateway, runtime) {
    super(gateway, "agent:main:main", runtime);
  }

  /** Call it after each start of the gateway. */
  watch() {
    this.gateway.client.on("chat", ({ sessionKey, message }) => {
      if (sessionKey === this.sessionKey) this.see(textOf(message));
    });
  }

  /** Resolves when the message's turn ends. A kill ends it by closing the connection. */
  say(text, params) {
    return this.send(text, params).catch((error) => ({ error: error.message }));
  }
}

/** A group on a channel, where only whole replies arrive. */
export class GroupChat extends WalkedChat {
  senders = ["Olive", "Gus", "Petra"];

  constructor(gateway, runtime) {
    super(gateway, "agent:main:post:group:club", runtime);
  }

  say(text, { sender }) {
    const context = { ChatType: "group", SenderName: sender, WasMentioned: true };
    const message = { chat: "club", sender: sender.toLowerCase(), text, context };
    return this.witness.receive(message).then(
      () => this.seeDeliveries(),
      (error) => ({ error: error.message }),
    );
  }
}
