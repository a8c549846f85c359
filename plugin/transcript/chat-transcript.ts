// One OpenClaw chat as the library's `Transcript`, for the length of one turn or compaction.
import { randomUUID } from "node:crypto";
import type { AssistantMessage, Message, SessionRequest } from "../../lib/index.cjs";
import type { AnyModel } from "../model.js";
import { asHidden, keyOf } from "../openclaw/message-fields.js";
import { acknowledgeInternalToolResult } from "../openclaw/tools.js";
import { isIncognitoSessionKey } from "../openclaw/transcript.js";
import { withoutContext } from "../prompt/markers.js";
import type {
  AttemptResult,
  HostAssistantMessage,
  HostMessage,
  HostToolResult,
  TranscriptAnchor,
} from "../types.js";
import { blockedPromptNote, withoutBlockedPrompts } from "./blocked-prompt.js";
import { contentKeyOf, fromHostMessage } from "./from-host.js";
import type { KeyedMessage } from "./history.js";
import { openStore } from "./store.js";
import type { StoreContext, TranscriptStore } from "./store.js";
import { toHostMessage } from "./to-host.js";
import type { UserTurn } from "./user-turn.js";
import { prepareMessages } from "./write.js";

type Chat = StoreContext & { model: AnyModel; contextTokenBudget?: number };

/** Decides whether an answer is stored for the user to see, or only for the model. */
type IsShown = (answer: AssistantMessage) => Promise<boolean>;

const INTERNAL_PROMPT = "internal:";
/** Sizes the history that other plugins are given. Generous, since stored messages are JSON with metadata. */
const STORED_BYTES_PER_TOKEN = 8;
const DEFAULT_TOKEN_BUDGET = 128_000;
/** How far back to look for a user message that may be stored already. */
const DUPLICATE_SEARCH_BYTES = 4 * 1024 * 1024;

export class ChatTranscript {
  /** What each tool returned, by call id, with its images and details. */
  readonly toolResults: Map<string, HostToolResult> = new Map();
  /** The place of the last message that was stored. */
  lastAnchor?: TranscriptAnchor;

  readonly #chat: Chat;
  readonly #scope: string;
  readonly #store: TranscriptStore;
  readonly #userTurns = new Map<string, UserTurn | undefined>();
  readonly #converted = new Map<string, HostMessage>();
  readonly #writtenKeys = new Set<string>();
  #replacedHistory?: HostMessage[];
  /** False until this turn's prompt is appended. Appends before it are pending writes of earlier turns. */
  #hasBegun = false;

  constructor(chat: Chat) {
    this.#chat = chat;
    this.#scope = `copilot:${chat.sessionId}:`;
    this.#store = openStore(chat, ({ id, message }) => {
      const key = keyOf(message) ?? id;
      return this.#writtenKeys.has(key) || this.#userTurns.has(key);
    });
  }

  get keepsMessages(): boolean {
    return this.#store.write !== undefined;
  }

  get isIncognito(): boolean {
    return isIncognitoSessionKey(this.#chat.sessionKey);
  }

  /** Only a stored chat keeps a runtime session; any other run gets a one-off one. */
  sessionRequest(
    isShown: IsShown = async () => true,
  ): Pick<SessionRequest, "incognito" | "sessionId" | "transcript" | "workingDirectory"> {
    const position = this.#replacedHistory ? undefined : this.#store.position;
    return {
      sessionId: this.#store.position && this.#chat.sessionId,
      // Not the turn's cwd: the runtime runs no tool itself, and a change would rebuild the session.
      workingDirectory: this.#chat.workspaceDir,
      incognito: this.isIncognito,
      transcript: {
        append: (messages) => this.#append(messages, isShown),
        isCurrent: (cursor) => position?.resumeFrom(cursor) ?? false,
        cursor: () => position?.advance(),
        read: async ({ maxBytes }) => {
          await position?.skipToEnd();
          const history = this.#replacedHistory?.map(withKey) ?? (await this.#read(maxBytes));
          return history.map(({ key, message }) => fromHostMessage(message, this.#idOf(key)));
        },
      },
    };
  }

  /** Returns the id under which the library will append this message. */
  expectUserTurn(turn: UserTurn): string {
    this.#userTurns.set(turn.key, turn);
    this.#converted.set(turn.key, turn.message);
    return turn.key;
  }

  /** For a prompt of the host's own, such as "continue", which is no part of the transcript. */
  expectInternalPrompt(): string {
    const id = INTERNAL_PROMPT + randomUUID();
    this.#userTurns.set(id, undefined);
    return id;
  }

  /** Keeps a stored prompt out of every later turn. */
  async markBlocked(promptId: string): Promise<void> {
    await this.#write([blockedPromptNote(promptId)]);
  }

  /** The messages before this turn, for other plugins' hooks. */
  async earlierMessages(): Promise<HostMessage[]> {
    const tokens = this.#chat.contextTokenBudget ?? DEFAULT_TOKEN_BUDGET;
    const history = withoutBlockedPrompts(
      await this.#store.readCached(tokens * STORED_BYTES_PER_TOKEN),
    );
    return history.filter(({ key }) => !this.#userTurns.has(key)).map(({ message }) => message);
  }

  /** Shows the model these messages in place of the transcript, for this turn. */
  replaceHistory(messages: HostMessage[]): void {
    this.#replacedHistory = messages;
  }

  /** The same object each time, because the host matches a result's messages by identity. */
  toHost(message: Message): HostMessage {
    let converted = this.#converted.get(message.id);
    if (!converted) {
      converted = toHostMessage(message, this.#chat.model, this.#fullResultOf(message));
      this.#converted.set(message.id, converted);
    }
    return converted;
  }

  toHostAssistant(message: AssistantMessage): HostAssistantMessage {
    return this.toHost(message) as HostAssistantMessage;
  }

  /** Keeps the host from storing an answer again, even one whose write is still pending. */
  ownership(
    answer: AssistantMessage,
  ): Pick<AttemptResult, "assistantTranscriptIdempotencyKey" | "assistantTranscriptOwned"> {
    const key = this.#keyOf(answer);
    const written = this.#writtenKeys.has(key) ? { assistantTranscriptIdempotencyKey: key } : {};
    return { assistantTranscriptOwned: true, ...written };
  }

  async #read(maxBytes: number): Promise<KeyedMessage[]> {
    return withoutBlockedPrompts(await this.#store.read(maxBytes));
  }

  async #append(messages: Message[], isShown: IsShown): Promise<void> {
    if (!this.keepsMessages) return;
    const unwritten: KeyedMessage[] = [];
    for (const message of messages) {
      this.#hasBegun ||= this.#userTurns.has(message.id);
      const key = this.#keyOf(message);
      if (this.#writtenKeys.has(key) || !(await this.#isOursToWrite(message))) continue;
      const hidden = this.#hasBegun && message.role === "assistant" && !(await isShown(message));
      const converted = this.toHost(
        message.role === "user" ? { ...message, text: withoutContext(message.text) } : message,
      );
      unwritten.push({ key, message: hidden ? asHidden(converted) : converted });
    }
    await this.#write(unwritten);
    for (const { key } of unwritten) this.#writtenKeys.add(key);
    for (const message of messages) {
      const fullResult = this.#fullResultOf(message);
      if (fullResult) acknowledgeInternalToolResult(fullResult);
    }
  }

  async #isOursToWrite(message: Message): Promise<boolean> {
    if (message.role === "assistant") return Boolean(message.text || message.toolCalls?.length);
    if (message.role === "toolResult") return true;
    if (!this.#userTurns.has(message.id)) {
      if (message.id.startsWith(INTERNAL_PROMPT)) return false;
      return !(await this.#read(DUPLICATE_SEARCH_BYTES)).some(({ key }) => key === message.id);
    }
    const turn = this.#userTurns.get(message.id);
    return turn !== undefined && !(await turn.storeByHost());
  }

  async #write(messages: KeyedMessage[]): Promise<void> {
    if (!this.#store.write) return;
    const prepared = prepareMessages(this.#chat, messages);
    if (prepared.length > 0) this.lastAnchor = await this.#store.write(prepared);
  }

  #fullResultOf(message: Message): HostToolResult | undefined {
    return message.role === "toolResult" ? this.toolResults.get(message.toolCallId) : undefined;
  }

  /** The host stores some messages too. Those take its key, so that they are stored once. */
  #keyOf(message: Message): string {
    const { runId } = this.#chat;
    if (message.role === "user") return message.id;
    const isCutShort = message.role === "assistant" && message.stopReason === "aborted";
    return isCutShort && runId && this.#hasBegun ? `${runId}:assistant` : this.#scope + message.id;
  }

  #idOf(key: string): string {
    return key.startsWith(this.#scope) ? key.slice(this.#scope.length) : key;
  }
}

function withKey(message: HostMessage): KeyedMessage {
  return { key: keyOf(message) ?? contentKeyOf(message), message };
}
