// The public API of `@openclaw/copilot`. It loads without OpenClaw, by `import` and by `require`.

// Errors

/** Stable causes. `docs/errors.md` gives the fix for each. */
export type CopilotErrorCode =
  | "COPILOT_ABORTED"
  | "COPILOT_AUTH_INVALID"
  | "COPILOT_AUTH_REJECTED"
  | "COPILOT_BILLING"
  | "COPILOT_BINARY_MISSING"
  | "COPILOT_CALLBACK_FAILED"
  | "COPILOT_CONTEXT_OVERFLOW"
  | "COPILOT_DISPOSED"
  | "COPILOT_ENDPOINT_REFUSED"
  | "COPILOT_INTERNAL"
  | "COPILOT_INVALID_INPUT"
  | "COPILOT_LIMIT_EXCEEDED"
  | "COPILOT_MODEL_UNSUPPORTED"
  | "COPILOT_NOT_STEERABLE"
  | "COPILOT_PROVIDER_UNAVAILABLE"
  | "COPILOT_RATE_LIMITED"
  | "COPILOT_REQUEST_REJECTED"
  | "COPILOT_RUNTIME_FAILED"
  | "COPILOT_RUNTIME_LOST"
  | "COPILOT_SDK_MISSING"
  | "COPILOT_SESSION_BUSY"
  | "COPILOT_STALLED"
  | "COPILOT_STORAGE_FAILED"
  | "COPILOT_TLS_FAILED"
  | "COPILOT_TOOL_INVALID";

/** Every error of this library. The message gives the cause and the fix, and never a secret. */
export declare class CopilotError extends Error {
  private constructor();
  readonly code: CopilotErrorCode;
  /** The provider's HTTP status, when it answered. */
  readonly status?: number;
  /** The wait that the provider asked for. */
  readonly retryAfterMs?: number;
  /** What a turn did before it failed or was aborted. Absent if nothing was sent. */
  readonly partial?: TurnResult;
}

export type Awaitable<T> = T | PromiseLike<T>;
export type Environment = Readonly<Record<string, string | undefined>>;

export interface Abortable {
  signal?: AbortSignal;
}

// Auth

/** Whose files these are. Two agents never share a home unless `copilotHome` says so. */
export interface AgentLocation {
  /** 1 to 64 of `a-z0-9_-`, starting with a letter or digit, in any case. Default `copilot`. */
  agentId?: string;
  agentDir?: string;
  /** Default `<agentDir>/copilot`, else `~/.openclaw/agents/<agentId>/copilot`. */
  copilotHome?: string;
}

export interface ExplicitAuth {
  /** Use the user logged in under `copilotHome`, whatever else is set. */
  useLoggedInUser?: boolean;
  /** Needs `profileId` and `profileVersion`. */
  gitHubToken?: string;
  profileId?: string;
  profileVersion?: string;
}

export interface Credentials extends AgentLocation {
  auth?: ExplicitAuth;
  /** The auth profile's GitHub token or, for a BYOK model, the endpoint's key. */
  resolvedApiKey?: string;
  /** The selected auth profile. Without its key it is an error, never a fall-through. */
  authProfileId?: string;
  profileVersion?: string;
  /** A data-residency tenant, such as `acme.ghe.com`. */
  githubDomain?: string;
}

export interface CopilotAuthInput extends Credentials {
  /** Default `process.env`. */
  env?: Environment;
  /** The user's home folder. Default `os.homedir`. */
  homeDir?: () => string;
}

export type CopilotAuth = {
  agentId: string;
  copilotHome: string;
  githubDomain?: string;
  /** Which credential won, in words, such as `the GH_TOKEN environment variable`. */
  source: string;
} & (
  | { authMode: "useLoggedInUser" }
  | {
      authMode: "gitHubToken";
      gitHubToken: string;
      authProfileId: string;
      /** Changes when the token does, and does not reveal it. */
      authProfileVersion: string;
    }
);

/**
 * Picks the GitHub credential. First match wins: `auth.useLoggedInUser`, `auth.gitHubToken`, the auth profile,
 * `OPENCLAW_GITHUB_TOKEN`, `COPILOT_GITHUB_TOKEN`, `GH_TOKEN`, `GITHUB_TOKEN`, the logged-in user.
 */
export declare function resolveCopilotAuth(input?: CopilotAuthInput): Promise<CopilotAuth>;

// Providers

export type ByokApi =
  | "anthropic-messages"
  | "azure-openai-responses"
  | "ollama"
  | "openai-completions"
  | "openai-responses";

/** PEM text throughout. */
export interface TlsOptions {
  ca?: string;
  cert?: string;
  key?: string;
  passphrase?: string;
  serverName?: string;
  /** Refused if true, as in OpenClaw: give the certificate as `ca` instead. */
  insecureSkipVerify?: boolean;
}

/** An OpenClaw provider's `request` block, with its secrets resolved. */
export interface ProviderRequestOptions {
  /** Admits exactly the configured origin, plain HTTP included; never a link-local or metadata address. */
  allowPrivateNetwork?: boolean;
  headers?: Readonly<Record<string, string>>;
  auth?:
    | { mode: "provider-default" }
    | { mode: "authorization-bearer"; token: string }
    | { mode: "header"; headerName: string; value: string; prefix?: string };
  proxy?:
    | { mode: "env-proxy"; tls?: TlsOptions }
    | { mode: "explicit-proxy"; url: string; tls?: TlsOptions };
  tls?: TlsOptions;
}

export interface CopilotModel {
  /** `github-copilot` for the subscription; any other id is BYOK and needs `baseUrl`. */
  provider: string;
  id: string;
  /** Default `openai-responses`. */
  api?: ByokApi | (string & {});
  baseUrl?: string;
  headers?: Readonly<Record<string, string>>;
  /** Send the key as a bearer token, whatever the API's own habit. */
  authHeader?: boolean;
  azureApiVersion?: string;
  contextWindow?: number;
  /** A prompt budget below `contextWindow`. */
  contextTokens?: number;
  maxTokens?: number;
  /** `false` keeps every reasoning setting out of the request. */
  reasoning?: boolean;
  /** Whether the model takes images. Default `true`. */
  vision?: boolean;
  request?: ProviderRequestOptions;
}

/** The `provider` block of a Copilot SDK session. */
export interface SessionProviderConfig {
  type: "openai" | "azure" | "anthropic";
  wireApi?: "completions" | "responses";
  baseUrl: string;
  apiKey?: string;
  bearerToken?: string;
  headers?: Record<string, string>;
  azure?: { apiVersion?: string };
  modelId: string;
  wireModel: string;
  maxPromptTokens?: number;
  maxOutputTokens?: number;
}

export interface CopilotProviderInput {
  model: CopilotModel;
  resolvedApiKey?: string;
  /** The same as `model.request.allowPrivateNetwork`. */
  allowPrivateNetwork?: boolean;
}

export interface ByokProvider {
  mode: "byok";
  /** The real endpoint, with the real key. Give a session the proxy's config instead. */
  provider: SessionProviderConfig;
  /** How to reach the endpoint. */
  request: ProviderRequestOptions;
  authProfileId: string;
  /** Changes with the key, headers, model or endpoint, and reveals none of them. */
  authProfileVersion: string;
}

export type CopilotProvider = { mode: "github-copilot" } | ByokProvider;

/** Maps a model to its provider config and checks its URL, with no DNS or I/O. */
export declare function resolveCopilotProvider(
  input: CopilotProviderInput,
): Promise<CopilotProvider>;

export interface RouteQuery {
  provider: string;
  /** The plugins that own this provider id, if known. */
  owners?: readonly string[];
  /** The provider's endpoint, if known. */
  endpoint?: { api?: string; baseUrl?: string };
}

/** Why `copilot` cannot serve a provider, or `undefined` if it can. Synchronous, as OpenClaw's selection is. */
export declare function findRouteRefusal(query: RouteQuery): string | undefined;

// The BYOK proxy

export interface AddressQuery {
  /** The configured endpoint's origin. */
  origin: string;
  hostname: string;
  allowPrivateNetwork: boolean;
}

export type LogLevel = "error" | "warn" | "info" | "debug" | "trace";

export interface NetworkOptions {
  /** Tokens, proxy variables and the runtime's settings are read from here. Default `process.env`. */
  env?: Environment;
  /**
   * The addresses that a new direct connection may dial; throw to refuse. Default: system DNS and the built-in
   * table of private ranges. Link-local and metadata addresses are refused whatever this returns.
   */
  resolveAddresses?(query: AddressQuery): Awaitable<readonly string[]>;
  onLog?(level: LogLevel, message: string): void;
  /** Default `info`. */
  logLevel?: LogLevel;
}

export interface CopilotByokProxy extends AsyncDisposable {
  /** For a session's `provider`: a loopback URL and a random token, without the key or secret headers. */
  readonly provider: SessionProviderConfig;
  close(): Promise<void>;
}

/** Starts a loopback proxy that adds the key and applies the address policy. It does not keep Node alive. */
export declare function createCopilotByokProxy(
  provider: CopilotProvider,
  options?: NetworkOptions,
): Promise<CopilotByokProxy>;

// Tools

export interface Image {
  /** Base64. */
  data: string;
  mimeType: string;
}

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

export interface SdkToolResult {
  resultType: "success" | "failure";
  textResultForLlm: string;
  binaryResultsForLlm?: ({ type: "image" } & Image)[];
  error?: string;
}

/** A tool as `@github/copilot-sdk` takes it. */
export interface SdkTool {
  /** The tool's own name or, if the runtime or a provider would refuse that, a legal one. */
  name: string;
  description: string;
  parameters: Record<string, unknown>;
  overridesBuiltInTool: true;
  skipPermission: true;
  defer: "never";
  handler(
    args: unknown,
    invocation: { sessionId: string; toolCallId: string; requestId?: string; signal?: AbortSignal },
  ): Promise<SdkToolResult>;
}

export interface DroppedTool {
  /** The tool's place in the list that was given. */
  index: number;
  name: string;
  reason: string;
}

/** Converts one tool. A malformed one rejects with `COPILOT_TOOL_INVALID`. */
export declare function convertOpenClawToolToSdkTool(tool: OpenClawTool): Promise<SdkTool>;

/** Converts a session's tools, which then share one call order. Malformed and duplicate ones are dropped. */
export declare function convertOpenClawToolsToSdkTools(
  tools: readonly OpenClawTool[],
): Promise<{ tools: SdkTool[]; dropped: DroppedTool[] }>;

// Conversations

/** Tokens. `input` leaves out what `cacheRead` and `cacheWrite` count. */
export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  total: number;
}

export interface ToolCall {
  id: string;
  name: string;
  arguments: unknown;
}

export interface UserMessage {
  role: "user";
  id: string;
  text: string;
}

export interface AssistantMessage {
  role: "assistant";
  id: string;
  text: string;
  reasoning?: string;
  toolCalls?: ToolCall[];
  /** The model that answered, which `auto` picks for itself. */
  model?: string;
  usage?: Usage;
  /** `aborted` and `error` mark text that was cut short. */
  stopReason?: "stop" | "length" | "toolUse" | "aborted" | "error";
}

export interface ToolResultMessage {
  role: "toolResult";
  id: string;
  toolCallId: string;
  toolName: string;
  text: string;
  isError: boolean;
}

export type Message = UserMessage | AssistantMessage | ToolResultMessage;

/** Stands for earlier messages that a transcript no longer returns. */
export interface SummaryMessage {
  role: "summary";
  id: string;
  text: string;
}

/**
 * The record of a conversation. It is the truth; a runtime session is a cache of it, and is rebuilt from it
 * when new, lost, corrupt or behind.
 */
export interface Transcript {
  /**
   * Stores messages in order, all or none: the prompt, a steering message, an answer, or a tool round with its
   * results. An `id` that is already stored must be skipped. A failed write stays pending and is tried again.
   */
  append(messages: Message[]): Awaitable<void>;
  /**
   * The conversation, oldest first, with the ids that `append` was given. Messages older than the newest
   * `maxBytes` may be left out. The turn's own prompt is ignored if present.
   */
  read(limits: { maxBytes: number }): Awaitable<readonly (Message | SummaryMessage)[]>;
  /** Marks the end of what the session has seen, after a turn. `undefined` has the next turn rebuild. */
  cursor(): Awaitable<string | undefined>;
  /** Whether nothing was removed up to `cursor`, and nothing but this turn's prompt follows it. */
  isCurrent(cursor: string): Awaitable<boolean>;
}

export interface Compaction {
  /** False if it failed or there was nothing to compact. */
  compacted: boolean;
  summary?: string;
  /** Why not, when `compacted` is false. */
  reason?: string;
  tokensBefore?: number;
  tokensAfter?: number;
  messagesRemoved?: number;
}

/** `attached` is a warm turn; `rebuilt` was given the transcript. */
export type SessionOrigin = "attached" | "resumed" | "created" | "rebuilt";

export type TurnEvent =
  /** The runtime has taken the prompt, so the turn can be steered. */
  | { type: "started" }
  /** More of the current message. With `replace`, a retried stream differed: `delta` is the whole new text. */
  | { type: "text" | "reasoning"; delta: string; replace?: true }
  /** A finished message. An assistant's comes before its tools run, and starts the text afresh. */
  | { type: "message"; message: Message }
  /** One model call's tokens. */
  | { type: "usage"; usage: Usage }
  | { type: "compactionStarted" }
  /** The only event that can follow the end of its turn. */
  | { type: "compactionEnded"; compaction: Compaction };

export interface Question {
  question: string;
  choices: string[];
  allowFreeform: boolean;
}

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

export interface InfiniteSessionConfig {
  /** Automatic compaction. Default `true`. */
  enabled?: boolean;
  /** The share of the context at which it starts in the background. Default 0.8. */
  backgroundCompactionThreshold?: number;
  /** The share at which the turn waits for it. Default 0.95. */
  bufferExhaustionThreshold?: number;
}

export interface ModelAccess extends Credentials, Abortable {
  /** A string names a subscription model, with or without `github-copilot/`. */
  model: string | CopilotModel;
  /** Keeps the runtime's files in memory, and stores nothing. */
  incognito?: boolean;
}

export interface SessionRequest extends ModelAccess {
  /** Names the conversation. Without it, the session is deleted after the turn. */
  sessionId?: string;
  /** Default: a journal under `copilotHome`, or in memory if incognito. */
  transcript?: Transcript;
  workingDirectory?: string;
  infiniteSessionConfig?: InfiniteSessionConfig;
  /** Default `false`. */
  enableSessionTelemetry?: boolean;
}

export interface UserInput {
  prompt: string;
  /** The id of the prompt's message. Give a retry the same one, and it is stored once. Default: a random one. */
  promptId?: string;
  images?: readonly Image[];
}

export interface TurnRequest extends SessionRequest, UserInput {
  /** Replaces the runtime's own system prompt. Keep it the same between turns, so that provider caches hit. */
  systemMessage?: string;
  tools?: readonly OpenClawTool[];
  reasoningEffort?: "low" | "medium" | "high" | "xhigh";
  /** OpenClaw's think level, used where `reasoningEffort` is absent. */
  thinkLevel?: string;
  /** Called in order. A returned promise holds later events, while text merges. A throw is logged. */
  onEvent?(event: TurnEvent): Awaitable<void>;
  /** Offers the runtime's `ask_user`, unless a tool has that name. Answer with free text, a label or its number. */
  onQuestion?(question: Question, signal: AbortSignal): Awaitable<string | undefined>;
  permissionPolicy?: PermissionPolicy;
  hooksConfig?: NativeHooks;
}

export interface TurnResult {
  /** The last assistant message's text. */
  text: string;
  /** What followed the prompt, in order. */
  messages: Message[];
  /** Summed over every model call. */
  usage: Usage;
  /** Tool calls that were handed to `execute`. At 0, a failed turn is safe to run again. */
  toolsStarted: number;
  /** Messages whose transcript write is still pending. */
  unwritten: number;
  session: SessionOrigin;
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

export interface CompactRequest extends SessionRequest {
  sessionId: string;
  /** What the summary should keep. */
  instructions?: string;
}

export interface SessionLocation extends AgentLocation {
  sessionId: string;
}

/** A reset in two steps, to go with a transaction of the caller's. */
export interface PreparedReset extends AsyncDisposable {
  /** Synchronous: moves the stored binding aside. */
  commit(): void;
  /** Synchronous: undoes `commit`, if it ran. */
  rollback(): void;
  /** If committed, stops the session's turn and deletes its files. */
  release(): Promise<void>;
}

// The pool

export interface PoolOptions extends NetworkOptions {
  /** How long an unused session stays attached, and an unused runtime alive. Default 300,000. */
  idleTtlMs?: number;
  /** Idle sessions beyond this count are detached, oldest first. Default 64. */
  maxSessions?: number;
  /** Idle runtimes beyond this count are stopped, oldest first. Default 8. */
  maxRuntimes?: number;
  /** A turn fails after this long in silence, unless a tool, question or compaction is pending. Default 300,000. */
  inactivityTimeoutMs?: number;
  /** A runtime that answers nothing for this long, not even a ping, is replaced. Default 20,000. */
  unresponsiveTimeoutMs?: number;
  /** The folder from which the runtime's package is looked up. Default: this package's. */
  installDir?: string;
}

export interface PoolStats {
  runtimes: {
    pid: number;
    agentId: string;
    authMode: "useLoggedInUser" | "gitHubToken" | "byok";
    authProfileId?: string;
  }[];
  attachedSessions: number;
  /** Turns and compactions that are running or queued. */
  activeTurns: number;
  /** The last twenty, oldest first. */
  recentTurns: {
    agentId: string;
    model: string;
    /** Milliseconds since the epoch. */
    endedAt: number;
    durationMs: number;
    session?: SessionOrigin;
    error?: { code: CopilotErrorCode; message: string };
  }[];
}

export interface RuntimeInfo {
  path: string;
  pid: number;
  version: string;
  protocolVersion: number;
}

export interface CopilotModelInfo {
  id: string;
  name: string;
  contextWindow?: number;
  maxTokens?: number;
  vision: boolean;
  /** Empty for a model without reasoning. */
  reasoningEfforts: string[];
}

export interface CopilotAccount {
  login?: string;
  host?: string;
  quotas: {
    name: string;
    unlimited: boolean;
    used: number;
    entitlement: number;
  }[];
}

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
  /** Starts the runtime that these settings would use, ahead of a turn. */
  startRuntime(request: ModelAccess): Promise<RuntimeInfo>;
  /** The runtime that would start, with a SHA-256 over its files. Starts nothing. */
  fingerprintRuntime(): Promise<{ path: string; fingerprint: string }>;
  /** The subscription models that this account can use. */
  listModels(request?: Credentials & Abortable): Promise<CopilotModelInfo[]>;
  account(request?: Credentials & Abortable): Promise<CopilotAccount>;
  /** Stores a GitHub token in the keychain, as the agent's logged-in user. Without one it rejects, naming the ways on. */
  login(
    request: AgentLocation & Abortable & { token: string; githubDomain?: string },
  ): Promise<void>;
  logout(request?: AgentLocation & Abortable & { githubDomain?: string }): Promise<void>;
  stats(): Promise<PoolStats>;
  /** Ends running turns with `COPILOT_DISPOSED` and stops every process. Conversations stay stored. */
  dispose(): Promise<void>;
}

/** Creates a pool. It starts no process until it needs one. */
export declare function createCopilotClientPool(options?: PoolOptions): Promise<CopilotClientPool>;

// Config

export interface ConfigRoute {
  /** `provider/model`, or `provider/*`. */
  model: string;
  /** Absent for a route that serves every agent. */
  agentId?: string;
  mode: "github-copilot" | "byok";
  /** Where the config opts in. */
  path: string;
}

export interface ConfigProblem {
  code:
    | "CONFIG_SYNTAX"
    | "CONFIG_PLUGIN_NOT_ALLOWED"
    | "CONFIG_MODEL_NOT_ALLOWED"
    | "CONFIG_NATIVE_PROVIDER"
    | "CONFIG_MODEL_UNSUPPORTED"
    | "CONFIG_ENDPOINT_REFUSED";
  /** Such as `models.providers.local.baseUrl`. Empty for a syntax error. */
  path: string;
  message: string;
  fix: string;
  /** From 1, for a syntax error. */
  line?: number;
  column?: number;
}

/** The models that an OpenClaw config sends to `copilot`, and each thing that would stop them. */
export declare function inspectConfig(
  json5Text: string,
): Promise<{ routes: ConfigRoute[]; problems: ConfigProblem[] }>;
