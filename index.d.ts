// The public API of `@openclaw/copilot`. It loads without OpenClaw, by `import` and by `require`.
// The data types are generated from the Rust core, into `core.d.cts`.
import type * as Core from "./core.cjs";
import type {
  AddressQuery,
  Awaitable,
  Compaction,
  ConfigProblem,
  ConfigRoute,
  CopilotAccount,
  CopilotAuth,
  CopilotErrorCode,
  CopilotModelInfo,
  CopilotProvider,
  CopilotProviderInput,
  Credentials,
  DroppedTool,
  Image,
  LogLevel,
  Message,
  PoolStats,
  Question,
  RequestSettings,
  RouteQuery,
  RuntimeInfo,
  SdkToolResult,
  SessionLocation,
  SessionProviderConfig,
  TurnEvent,
  TurnResult,
  UserInput,
} from "./core.cjs";

export type {
  AddressQuery,
  AgentLocation,
  Awaitable,
  ByokApi,
  CacheMarks,
  Compaction,
  ConfigProblem,
  ConfigRoute,
  CopilotAccount,
  CopilotAuth,
  CopilotErrorCode,
  CopilotModel,
  CopilotModelInfo,
  CopilotProvider,
  CopilotProviderInput,
  Credentials,
  DroppedTool,
  ExplicitAuth,
  Image,
  InfiniteSessionConfig,
  LogLevel,
  Message,
  NewSummary,
  PoolStats,
  ProviderRequestOptions,
  Question,
  RequestSettings,
  RouteQuery,
  RuntimeInfo,
  SdkToolResult,
  SessionLocation,
  SessionOrigin,
  SessionProviderConfig,
  SummaryMessage,
  TlsOptions,
  ToolCall,
  TurnEvent,
  TurnResult,
  Usage,
  UserInput,
} from "./core.cjs";

// Errors

/** Every error of this library. The message gives the cause and the fix, and never a secret. */
export declare class CopilotError extends Error {
  private constructor();
  readonly code: CopilotErrorCode;
  /** The provider's HTTP status, when it answered. */
  readonly status?: number;
  /** The wait that the provider asked for. */
  readonly retryAfterMs?: number;
  /** The failure may pass, and has not been retried yet. */
  readonly retryable?: true;
  /** What a turn did before it failed or was aborted. Absent if nothing was sent. */
  readonly partial?: TurnResult;
}

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Abortable {
  signal?: AbortSignal;
}

// Auth

export interface CopilotAuthInput extends Credentials {
  /** Default `process.env`. */
  env?: Environment;
  /** The user's home folder. Default `os.homedir`. */
  homeDir?: () => string;
}

/**
 * Picks the GitHub credential. First match wins: `auth.useLoggedInUser`, `auth.gitHubToken`, the auth profile,
 * `OPENCLAW_GITHUB_TOKEN`, `COPILOT_GITHUB_TOKEN`, `GH_TOKEN`, `GITHUB_TOKEN`, the logged-in user.
 */
export declare function resolveCopilotAuth(input?: CopilotAuthInput): Promise<CopilotAuth>;

// Providers

export type ByokProvider = Extract<CopilotProvider, { mode: "byok" }>;

/** Maps a model to its provider config and checks its URL, with no DNS or I/O. */
export declare function resolveCopilotProvider(
  input: CopilotProviderInput,
): Promise<CopilotProvider>;

/** Why `copilot` cannot serve a provider, or `undefined` if it can. Synchronous, as OpenClaw's selection is. */
export declare function findRouteRefusal(query: RouteQuery): string | undefined;

// The BYOK proxy

export interface NetworkOptions extends Core.LogOptions {
  /** Tokens, proxy variables and the runtime's settings are read from here. Default `process.env`. */
  env?: Environment;
  /**
   * The addresses that a new direct connection may dial; throw to refuse. Default: system DNS and the built-in
   * table of private ranges. Link-local and metadata addresses are refused whatever this returns.
   */
  resolveAddresses?(query: AddressQuery): Awaitable<readonly string[]>;
  onLog?(level: LogLevel, message: string): void;
}

export interface ProxyServerOptions extends NetworkOptions {
  /** Without them, a session's request is streamed to the endpoint as it is, or translated for Ollama. */
  requestSettings?: RequestSettings;
}

export interface CopilotByokProxy extends AsyncDisposable {
  /** For a session's `provider`: a loopback URL and a random token, without the key or secret headers. */
  readonly provider: SessionProviderConfig;
  close(): Promise<void>;
}

/** Starts a loopback proxy that adds the key and applies the address policy. It does not keep Node alive. */
export declare function createCopilotByokProxy(
  provider: CopilotProvider,
  options?: ProxyServerOptions,
): Promise<CopilotByokProxy>;

// Tools

export type ToolContent = { type: "text"; text: string } | ({ type: "image" } & Image);

export interface ToolResult {
  content: readonly ToolContent[];
  isError?: boolean;
  /** Ends the turn without another model call, if every result of the round says so. */
  terminate?: boolean;
}

export interface OpenClawTool {
  name: string;
  description?: string;
  /** A JSON Schema for the arguments. */
  parameters?: object;
  /** A sequential tool waits for earlier calls and holds later ones. Other calls overlap. */
  executionMode?: "sequential" | "parallel";
  prepareArguments?(args: unknown): unknown;
  /** Runs at most once per call. A throw becomes an error result for the model. */
  execute(callId: string, args: unknown, signal: AbortSignal): Awaitable<ToolResult | string>;
}

/** A tool as `@github/copilot-sdk` takes it. */
export interface SdkTool extends Core.ToolDeclaration {
  handler(
    args: unknown,
    invocation: { sessionId: string; toolCallId: string; requestId?: string; signal?: AbortSignal },
  ): Promise<SdkToolResult>;
}

/** Converts one tool. A malformed one rejects with `COPILOT_TOOL_INVALID`. */
export declare function convertOpenClawToolToSdkTool(tool: OpenClawTool): Promise<SdkTool>;

/** Converts a session's tools, which then share one call order. Malformed and duplicate ones are dropped. */
export declare function convertOpenClawToolsToSdkTools(
  tools: readonly OpenClawTool[],
): Promise<{ tools: SdkTool[]; dropped: DroppedTool[] }>;

// Conversations

export type UserMessage = Extract<Message, { role: "user" }>;
export type AssistantMessage = Extract<Message, { role: "assistant" }>;
export type ToolResultMessage = Extract<Message, { role: "toolResult" }>;

/** The record of a conversation. A runtime session is a cache of it. */
export interface Transcript extends Core.Transcript, Partial<Core.TranscriptExtras> {}

export interface PermissionRequest {
  /** Such as `shell`, `write`, `read`, `url`, `mcp`, `memory` or `hook`. */
  kind: string;
  [detail: string]: unknown;
}

export type PermissionDecision = { kind: "approve-once" } | { kind: "reject"; feedback?: string };

/** Decides the runtime's own permission requests. One that throws or abstains rejects. */
export type PermissionPolicy = (
  request: PermissionRequest,
) => Awaitable<PermissionDecision | undefined>;

/** The default policy. */
export declare const rejectAllPolicy: PermissionPolicy;

/** The SDK's `SessionHooks`, which also types each hook's input and output. A hook that throws is logged. */
export type NativeHooks = {
  [
    Name in
      | "onPreToolUse"
      | "onPreMcpToolCall"
      | "onPostToolUse"
      | "onPostToolUseFailure"
      | "onUserPromptSubmitted"
      | "onUserPromptTransformed"
      | "onSessionStart"
      | "onSessionEnd"
      | "onErrorOccurred"
      | "onAgentStop"
      | "onSubagentStart"
      | "onSubagentStop"
  ]?: (input: never, invocation: { sessionId: string }) => unknown;
};

export interface ModelAccess extends Core.ModelAccess, Abortable {}

export interface SessionRequest extends Core.SessionRequest, Abortable {
  /** Default: a journal under `copilotHome`, or in memory if incognito. */
  transcript?: Transcript;
}

export interface TurnRequest extends SessionRequest, Core.TurnRequest, UserInput {
  tools?: readonly OpenClawTool[];
  /** Called in order. A returned promise holds later events, while text merges. A throw is logged. */
  onEvent?(event: TurnEvent): Awaitable<void>;
  /** Offers the runtime's `ask_user`, unless a tool has that name. Answer with free text, a label or its number. */
  onQuestion?(question: Question, signal: AbortSignal): Awaitable<string | undefined>;
  permissionPolicy?: PermissionPolicy;
  hooksConfig?: NativeHooks;
}

/** A running turn. Await it for the result; abort it by the request's `signal`. */
export interface Turn extends Promise<TurnResult> {
  readonly steerable: boolean;
  /**
   * Adds a user message to the turn. It calls `assertCurrent` and hands the message to the runtime's pipe in
   * the same tick, or throws. The promise resolves once the message is in the conversation, which is after the
   * running tools: do not await it in `execute` or `onEvent`.
   */
  steer(input: UserInput, assertCurrent?: () => void): Promise<void>;
  /** Ends the turn as a success once its running tools have settled, with no further model call. */
  finish(): void;
}

export interface CompactRequest extends SessionRequest, Core.CompactRequest {
  sessionId: string;
}

/** A reset in two steps, to go with a transaction of the caller's. */
export interface PreparedReset extends AsyncDisposable {
  /** Synchronous: moves the stored record aside. */
  commit(): void;
  /** Synchronous: undoes `commit`, if it ran. */
  rollback(): void;
  /** If committed, stops the session's turn and deletes its files. */
  release(): Promise<void>;
}

// The pool

export interface PoolOptions extends NetworkOptions, Core.PoolOptions {}

/** Shared runtime processes and the sessions attached to them. An idle pool does not keep Node alive. */
export interface CopilotClientPool extends AsyncDisposable {
  /**
   * Runs one turn. Turns on one session queue; turns on different ones overlap. Callbacks run in the caller's
   * async context. A failed or aborted turn rejects with a `CopilotError` that holds its `partial` result.
   */
  runTurn(request: TurnRequest): Turn;
  /** Has the model summarize a conversation. The summary then stands for it, in rebuilt sessions too. */
  compact(request: CompactRequest): Promise<Compaction>;
  /** Stops the conversation's turn and deletes what is stored of it. A `transcript` of yours is not touched. */
  reset(session: SessionLocation): Promise<void>;
  prepareReset(session: SessionLocation): Promise<PreparedReset>;
  /** How many messages of the agent's conversations a `transcript` has refused so far. Each chat's next turn tries again. */
  countUnwritten(agent?: Core.AgentLocation): Promise<number>;
  /** Starts the runtime that these settings would use, ahead of a turn. */
  startRuntime(request: ModelAccess): Promise<RuntimeInfo>;
  /** The runtime that would start, with a SHA-256 over its files. Starts nothing. */
  fingerprintRuntime(): Promise<Core.RuntimeFingerprint>;
  /** The subscription models that this account can use. */
  listModels(request?: Credentials & Abortable): Promise<CopilotModelInfo[]>;
  account(request?: Credentials & Abortable): Promise<CopilotAccount>;
  /** Stores a GitHub token in the keychain, as the agent's logged-in user. Without one it rejects, naming the ways on. */
  login(request: Core.LoginRequest & Abortable): Promise<void>;
  logout(request?: Core.LoginOwner & Abortable): Promise<void>;
  stats(): Promise<PoolStats>;
  /** Ends running turns with `COPILOT_DISPOSED` and stops every process. Conversations stay stored. */
  dispose(): Promise<void>;
}

/** Creates a pool. It starts no process until it needs one. */
export declare function createCopilotClientPool(options?: PoolOptions): Promise<CopilotClientPool>;

// Config

/** The models that an OpenClaw config sends to `copilot`, and each thing that would stop them. */
export declare function inspectConfig(
  json5Text: string,
): Promise<{ routes: ConfigRoute[]; problems: ConfigProblem[] }>;
