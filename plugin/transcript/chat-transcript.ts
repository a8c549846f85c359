// One OpenClaw chat as the library's `Transcript`, for the length of one turn or compaction.
import { randomUUID } from "node:crypto";
import type {
  AssistantMessage,
  Message,
  NewSummary,
  SessionRequest,
  SummaryMessage,
  UserInput,
} from "../../lib/index.cjs";
import { bestEffort } from "../attempt/best-effort.js";
import type { AnyModel } from "../model.js";
import { asHidden, keyOf } from "../openclaw/message-fields.js";
import { acknowledgeInternalToolResult } from "../openclaw/tools.js";
import { isIncognitoSessionKey } from "../openclaw/transcript.js";
import type {
  AttemptResult,
  HostAssistantMessage,
  HostMessage,
  HostToolResult,
  TranscriptAnchor,
} from "../types.js";
import { blockedPromptNote, replacePrompt, withoutBlockedPrompts } from "./blocked-prompt.js";
import type { Block } from "./blocked-prompt.js";
import { withCarriedCost } from "./carried-cost.js";
import { asEarlierPrompt } from "./earlier-prompt.js";
import type { PromptContext } from "./earlier-prompt.js";
import { contentKeyOf, fromHostMessage, textOf } from "./from-host.js";
import { isSilentHeartbeat, withoutSilentHeartbeats } from "./heartbeats.js";
import { appendSummary } from "./history.js";
import type { KeyedMessage } from "./history.js";
import { openStore } from "./store.js";
import type { StoreContext, TranscriptStore } from "./store.js";
import { isStoredAnswer, toHostMessage } from "./to-host.js";
import type { UserTurn } from "./user-turn.js";
import { prepareMessage, RECOVERED } from "./write.js";

type Chat = StoreContext & PromptContext & { model: AnyModel; contextTokenBudget?: number };

/** Decides whether an answer is stored for the user to see, or only for the model. */
type IsShown = (answer: AssistantMessage) => Promise<boolean>;

export type PromptIdentity = Pick<UserInput, "storedText"> & { promptId: string };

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
  /** By key, so that the write hooks run once however often a write is tried. */
  readonly #prepared = new Map<string, HostMessage | undefined>();
  /** The key of each message that the library has read, by the id that it was given. */
  readonly #readKeys = new Map<string, string>();
  /** This turn's prompt and what has followed it. */
  readonly #turn = new Set<HostMessage>();
  #replacedHistory?: HostMessage[];

  constructor(chat: Chat) {
    this.#chat = chat;
    this.#scope = `copilot:${chat.sessionId}:`;
    this.#store = openStore(chat, ({ id, message }) => {
      const key = keyOf(message) ?? id;
      return this.#writtenKeys.has(key) || this.#userTurns.has(this.#idOf(key));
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
        append: async (messages, snapshot) => {
          for (const message of messages) await this.#append(message, isShown, snapshot);
        },
        snapshot: (message) => this.#prepare(message, isShown),
        appendSummary: (summary) => this.#appendSummary(summary),
        isCurrent: (cursor) => position?.resumeFrom(cursor) ?? false,
        // The session holds a silent heartbeat, which the next turn must not be sent.
        cursor: async () =>
          (await isSilentHeartbeat([...this.#turn])) ? undefined : position?.advance(),
        read: async () => {
          await position?.skipToEnd();
          const history = this.#replacedHistory?.map(withKey) ?? (await this.#read());
          return Promise.all(history.map((entry) => this.#fromHost(entry)));
        },
      },
    };
  }

  /** Returns how the library is to append this message. */
  expectUserTurn(turn: UserTurn): PromptIdentity {
    this.#userTurns.set(turn.key, turn);
    this.#converted.set(turn.key, turn.message);
    return { promptId: turn.key, storedText: textOf(turn.message.content) };
  }

  /** For a prompt of the host's own, such as "continue", which is no part of the transcript. */
  expectInternalPrompt(): PromptIdentity {
    const promptId = INTERNAL_PROMPT + randomUUID();
    this.#userTurns.set(promptId, undefined);
    return { promptId };
  }

  /** Takes a stored prompt out of the chat or, failing that, out of our later turns. */
  async withdraw(promptId: string, block: Block): Promise<void> {
    let isReplaced = false;
    await bestEffort(async () => {
      const manager = await this.#store.openManager?.();
      if (manager) isReplaced = await replacePrompt(manager, promptId, block);
    });
    if (isReplaced) return;
    await this.#write(prepareMessage(this.#chat, blockedPromptNote(promptId)));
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

  async #read(): Promise<KeyedMessage[]> {
    return withoutSilentHeartbeats(withoutBlockedPrompts(await this.#store.read()));
  }

  async #fromHost({ key, message }: KeyedMessage): Promise<Message | SummaryMessage> {
    const plain = fromHostMessage(message, this.#idOf(key));
    this.#readKeys.set(plain.id, key);
    const isPrompt = message.role === "user" && plain.role === "user";
    return isPrompt ? asEarlierPrompt(this.#chat, message, plain) : plain;
  }

  /** False until this turn's prompt is appended. Appends before it are pending writes of earlier turns. */
  get #hasBegun(): boolean {
    return this.#turn.size > 0;
  }

  async #append(message: Message, isShown: IsShown, snapshot: unknown): Promise<void> {
    if (this.#hasBegun || this.#userTurns.has(message.id)) this.#turn.add(this.toHost(message));
    const key = this.#keyOf(message);
    if (!this.keepsMessages || this.#writtenKeys.has(key)) return;
    if (!(await this.#isOursToWrite(message))) return;
    await this.#write((snapshot as HostMessage) ?? (await this.#prepare(message, isShown)));
    this.#writtenKeys.add(key);
    const fullResult = this.#fullResultOf(message);
    if (fullResult) acknowledgeInternalToolResult(fullResult);
  }

  async #prepare(message: Message, isShown: IsShown): Promise<HostMessage | undefined> {
    const key = this.#keyOf(message);
    if (!this.#prepared.has(key)) {
      let converted = this.toHost(message);
      if (message.role === "assistant" && isStoredAnswer(message)) {
        converted = withCarriedCost(this.#chat.sessionId, converted, message.usage);
        if (this.#hasBegun && !(await isShown(message))) converted = asHidden(converted);
      }
      this.#prepared.set(key, prepareMessage(this.#chat, { key, message: converted }));
    }
    return this.#prepared.get(key);
  }

  async #isOursToWrite(message: Message): Promise<boolean> {
    if (message.role === "assistant") return isStoredAnswer(message);
    if (message.role === "toolResult") return true;
    if (!this.#userTurns.has(message.id)) {
      if (message.id.startsWith(INTERNAL_PROMPT)) return false;
      const recent = await this.#store.read(DUPLICATE_SEARCH_BYTES);
      return !recent.some(({ key }) => key === message.id);
    }
    const turn = this.#userTurns.get(message.id);
    return turn !== undefined && !(await turn.storeByHost());
  }

  async #write(message: HostMessage | undefined): Promise<void> {
    if (message && this.#store.write) this.lastAnchor = await this.#store.write(message);
  }

  async #appendSummary(summary: NewSummary): Promise<boolean> {
    // A history that a context engine gave lasts for this turn, and so does its summary.
    if (this.#replacedHistory) return true;
    const manager = await this.#store.openManager?.();
    const { through } = summary;
    const isUser = this.#userTurns.has(through);
    const key = this.#readKeys.get(through) ?? (isUser ? through : this.#scope + through);
    const entryId = manager && (await appendSummary(manager, key, summary));
    if (entryId) this.#writtenKeys.add(entryId);
    return entryId !== undefined;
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
    if (key.endsWith(RECOVERED)) return key.slice(0, -RECOVERED.length);
    return key.startsWith(this.#scope) ? key.slice(this.#scope.length) : key;
  }
}

/** The place keeps apart two messages that say the same. */
function withKey(message: HostMessage, place: number): KeyedMessage {
  return { key: keyOf(message) ?? `${contentKeyOf(message)}:${place}`, message };
}
