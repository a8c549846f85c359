// Generated from `src/api` by `npm run bindings`. `index.d.ts` says which of these are public.

export type Awaitable<T> = T | PromiseLike<T>;

export type AddressQuery = {
  /**
   * The configured endpoint's origin.
   */
  origin: string;
  /**
   * An IPv6 address has no brackets.
   */
  hostname: string;
  allowPrivateNetwork: boolean;
};

/**
 * Whose files these are. Two agents never share a home unless `copilotHome` says so.
 */
export type AgentLocation = {
  /**
   * 1 to 64 of `a-z0-9_-`, starting with a letter or digit, in any case. Default `copilot`.
   */
  agentId?: string;
  agentDir?: string;
  /**
   * Default `<agentDir>/copilot`, else `~/.openclaw/agents/<agentId>/copilot`.
   */
  copilotHome?: string;
};

export type AssistantFields = {
  id: string;
  text: string;
  reasoning?: string;
  toolCalls?: Array<ToolCall>;
  /**
   * The model that answered, which `auto` picks for itself.
   */
  model?: string;
  usage?: Usage;
  /**
   * A remark on the work, which the model set apart from the answer that follows it. It has no `text` events.
   */
  isCommentary?: true;
  /**
   * `aborted` and `error` mark text that was cut short.
   */
  stopReason?: StopReason;
};

export type AuthMode = "useLoggedInUser" | "gitHubToken" | "byok";

export type AzureOptions = { apiVersion?: string };

export type BinaryResult = { type: "image" } & Image;

/**
 * OpenClaw's name for a wire format.
 */
export type ByokApi =
  | "anthropic-messages"
  | "azure-openai-responses"
  | "ollama"
  | "openai-completions"
  | "openai-responses";

export type CacheMarks = {
  /**
   * Such as `"1h"`. Default: the provider's.
   */
  ttl?: string;
  /**
   * Default `true`.
   */
  onTools?: boolean;
  /**
   * On the system message and the newest message. Default `true`.
   */
  onMessages?: boolean;
};

/**
 * What JavaScript sees of the process. A worker thread has its own environment, so Rust never reads one.
 */
export type CallerProcess = {
  env: Readonly<Record<string, string | undefined>>;
  homeDir: string;
  cwd: string;
};

export type CompactRequest = {
  /**
   * What the summary should keep.
   */
  instructions?: string;
  /**
   * Names the conversation. Without it, the session is deleted after the turn.
   */
  sessionId?: string;
  workingDirectory?: string;
  infiniteSessionConfig?: InfiniteSessionConfig;
  /**
   * Default `false`.
   */
  enableSessionTelemetry?: boolean;
  /**
   * Applied to each request to a user's endpoint.
   */
  requestSettings?: RequestSettings;
  /**
   * Replaces the pool's, for this call.
   */
  inactivityTimeoutMs?: Millis;
  /**
   * For the model `auto`: the first of these that the account lists is used, or else GitHub's default.
   */
  autoTiers?: Array<string>;
  /**
   * A string names a subscription model, with or without `github-copilot/`.
   */
  model: string | CopilotModel;
  /**
   * Keeps the runtime's files in memory, and stores nothing.
   */
  incognito?: boolean;
  auth?: ExplicitAuth;
  /**
   * The auth profile's GitHub token or, for a BYOK model, the endpoint's key.
   */
  resolvedApiKey?: Secret;
  /**
   * The selected auth profile. Without its key it is an error, never a fall-through.
   */
  authProfileId?: string;
  profileVersion?: string;
  /**
   * A data-residency tenant, such as `acme.ghe.com`.
   */
  githubDomain?: string;
  /**
   * 1 to 64 of `a-z0-9_-`, starting with a letter or digit, in any case. Default `copilot`.
   */
  agentId?: string;
  agentDir?: string;
  /**
   * Default `<agentDir>/copilot`, else `~/.openclaw/agents/<agentId>/copilot`.
   */
  copilotHome?: string;
};

export type Compaction = {
  /**
   * False if it failed or there was nothing to compact.
   */
  compacted: boolean;
  summary?: string;
  /**
   * Why not, when `compacted` is false.
   */
  reason?: string;
  tokensBefore?: number;
  tokensAfter?: number;
  messagesRemoved?: number;
  /**
   * Of the summary's model calls. A turn that waited for the summary includes it in its own.
   */
  usage?: Usage;
};

export type ConfigFault =
  | "CONFIG_SYNTAX"
  | "CONFIG_PLUGIN_NOT_ALLOWED"
  | "CONFIG_MODEL_NOT_ALLOWED"
  | "CONFIG_NATIVE_PROVIDER"
  | "CONFIG_MODEL_UNSUPPORTED"
  | "CONFIG_ENDPOINT_REFUSED";

export type ConfigProblem = {
  code: ConfigFault;
  /**
   * Such as `models.providers.local.baseUrl`. Empty for a syntax error.
   */
  path: string;
  message: string;
  fix: string;
  /**
   * From 1, for a syntax error.
   */
  line?: number;
  column?: number;
};

export type ConfigRoute = {
  /**
   * `provider/model`, or `provider/*`.
   */
  model: string;
  /**
   * Absent for a route that serves every agent.
   */
  agentId?: string;
  mode: "github-copilot" | "byok";
  /**
   * Where the config opts in.
   */
  path: string;
};

export type CopilotAccount = {
  login?: string;
  host?: string;
  quotas: Array<Quota>;
  /**
   * What GitHub has billed this agent since 00:00 UTC, for the calls whose cost it gave.
   */
  creditsToday?: number;
};

export type CopilotAuth = {
  agentId: string;
  copilotHome: string;
  githubDomain?: string;
  /**
   * Which credential won, in words, such as `the GH_TOKEN environment variable`.
   */
  source: string;
} & (
  | { authMode: "useLoggedInUser" }
  | {
      authMode: "gitHubToken";
      gitHubToken: Secret;
      authProfileId: string;
      /**
       * Changes when the token does, and does not reveal it.
       */
      authProfileVersion: string;
    }
);

/**
 * Stable causes. `docs/errors.md` gives the fix for each.
 */
export type CopilotErrorCode =
  | "COPILOT_ABORTED"
  | "COPILOT_AUTH_INVALID"
  | "COPILOT_AUTH_REJECTED"
  | "COPILOT_BILLING"
  | "COPILOT_BINARY_MISSING"
  | "COPILOT_CALLBACK_FAILED"
  | "COPILOT_CONTENT_FILTERED"
  | "COPILOT_CONTEXT_OVERFLOW"
  | "COPILOT_DISPOSED"
  | "COPILOT_ENDPOINT_REFUSED"
  | "COPILOT_INTERNAL"
  | "COPILOT_INVALID_INPUT"
  | "COPILOT_LIMIT_EXCEEDED"
  | "COPILOT_MODEL_UNAVAILABLE"
  | "COPILOT_MODEL_UNSUPPORTED"
  | "COPILOT_NOT_STEERABLE"
  | "COPILOT_PROVIDER_UNAVAILABLE"
  | "COPILOT_RATE_LIMITED"
  | "COPILOT_REQUEST_REJECTED"
  | "COPILOT_RUNTIME_FAILED"
  | "COPILOT_RUNTIME_LOST"
  | "COPILOT_SDK_MISSING"
  | "COPILOT_SESSION_BUSY"
  | "COPILOT_SPENDING_CAP"
  | "COPILOT_STALLED"
  | "COPILOT_STORAGE_FAILED"
  | "COPILOT_TLS_FAILED"
  | "COPILOT_TOOL_INVALID";

export type CopilotModel = {
  /**
   * `github-copilot` for the subscription; any other id is BYOK and needs `baseUrl`.
   */
  provider: string;
  id: string;
  /**
   * Default `openai-responses`.
   */
  api?: ByokApi | (string & {});
  baseUrl?: Secret;
  headers?: Readonly<Record<string, string>>;
  /**
   * Send the key as a bearer token, whatever the API's own habit.
   */
  authHeader?: boolean;
  azureApiVersion?: string;
  contextWindow?: number;
  /**
   * A prompt budget below `contextWindow`.
   */
  contextTokens?: number;
  maxTokens?: number;
  /**
   * `false` keeps every reasoning setting out of the request.
   */
  reasoning?: boolean;
  /**
   * Whether the model takes images. Default `true`.
   */
  vision?: boolean;
  request?: ProviderRequestOptions;
};

export type CopilotModelInfo = {
  id: string;
  name: string;
  contextWindow?: number;
  /**
   * The part of the window that a prompt may fill.
   */
  promptTokens?: number;
  maxTokens?: number;
  vision: boolean;
  /**
   * Empty for a model without reasoning.
   */
  reasoningEfforts: Array<string>;
  /**
   * Only for `auto`: the tiers that the account may choose.
   */
  tiers?: Array<string>;
};

export type CopilotProvider = { mode: "github-copilot" } | ({ mode: "byok" } & Endpoint);

export type CopilotProviderInput = {
  model: CopilotModel;
  resolvedApiKey?: Secret;
  /**
   * The same as `model.request.allowPrivateNetwork`.
   */
  allowPrivateNetwork?: boolean;
};

export type Credentials = {
  auth?: ExplicitAuth;
  /**
   * The auth profile's GitHub token or, for a BYOK model, the endpoint's key.
   */
  resolvedApiKey?: Secret;
  /**
   * The selected auth profile. Without its key it is an error, never a fall-through.
   */
  authProfileId?: string;
  profileVersion?: string;
  /**
   * A data-residency tenant, such as `acme.ghe.com`.
   */
  githubDomain?: string;
  /**
   * 1 to 64 of `a-z0-9_-`, starting with a letter or digit, in any case. Default `copilot`.
   */
  agentId?: string;
  agentDir?: string;
  /**
   * Default `<agentDir>/copilot`, else `~/.openclaw/agents/<agentId>/copilot`.
   */
  copilotHome?: string;
};

/**
 * AI credits, of $0.01 each.
 */
export type Credits = number;

export type DroppedTool = {
  /**
   * The tool's place in the list that was given.
   */
  index: number;
  name: string;
  reason: string;
};

/**
 * A user's own endpoint.
 */
export type Endpoint = {
  /**
   * The real endpoint, with the real key. Give a session the proxy's config instead.
   */
  provider: SessionProviderConfig;
  /**
   * How to reach the endpoint.
   */
  request: ProviderRequestOptions;
  /**
   * The proxy speaks Ollama's own API to it.
   */
  isOllama?: true;
  authProfileId: string;
  /**
   * Changes with the key, headers, model or endpoint, and reveals none of them.
   */
  authProfileVersion: string;
};

export type ErrorFields = {
  code: CopilotErrorCode;
  message: string;
  /**
   * The provider's HTTP status, when it answered.
   */
  status?: number;
  /**
   * The wait that the provider asked for.
   */
  retryAfterMs?: number;
  /**
   * The failure may pass, and has not been retried yet.
   */
  retryable?: true;
};

export type ExplicitAuth = {
  /**
   * Use the user logged in under `copilotHome`, whatever else is set.
   */
  useLoggedInUser?: boolean;
  /**
   * Needs `profileId` and `profileVersion`.
   */
  gitHubToken?: Secret;
  profileId?: string;
  profileVersion?: string;
};

export type Failure = {
  /**
   * What a turn did before it failed or was aborted. Absent if nothing was sent.
   */
  partial?: TurnResult;
  code: CopilotErrorCode;
  message: string;
  /**
   * The provider's HTTP status, when it answered.
   */
  status?: number;
  /**
   * The wait that the provider asked for.
   */
  retryAfterMs?: number;
  /**
   * The failure may pass, and has not been retried yet.
   */
  retryable?: true;
};

/**
 * The runtime's name for a family of providers.
 */
export type Family = "openai" | "azure" | "anthropic";

/**
 * A request, with what `lib/` adds about its sender.
 */
export type FromCaller<Request> = { process: CallerProcess; has?: GivenCallbacks } & Request;

/**
 * Which of the optional callbacks the caller gave.
 */
export type GivenCallbacks = {
  transcript: boolean;
  events: boolean;
  question: boolean;
  hooks: boolean;
};

export type Image = {
  /**
   * Base64.
   */
  data: string;
  mimeType: string;
};

/**
 * When a conversation is compacted. A share is of the model's prompt limit.
 */
export type InfiniteSessionConfig = {
  /**
   * Automatic compaction. Default `true`.
   */
  enabled?: boolean;
  /**
   * The share at which it starts in the background, once a turn has ended. Default 0.8; at 1 it never does.
   */
  backgroundCompactionThreshold?: number;
  /**
   * The share at which the turn waits for it. Default 0.95.
   */
  bufferExhaustionThreshold?: number;
  /**
   * How much of the newest conversation stays word for word. Default 20,000.
   */
  keepRecentTokens?: number;
};

export type Inspection = { routes: Array<ConfigRoute>; problems: Array<ConfigProblem> };

export type JsonValue =
  | number
  | string
  | boolean
  | Array<JsonValue>
  | { [key in string]: JsonValue }
  | null;

export type KnownEndpoint = { api?: string; baseUrl?: Secret };

export type LogLevel = "error" | "warn" | "info" | "debug" | "trace";

export type LogOptions = {
  /**
   * Default `info`.
   */
  logLevel?: LogLevel;
};

export interface Logger {
  log(level: LogLevel, message: string): Awaitable<void>;
}

/**
 * Whose login it is.
 */
export type LoginOwner = {
  githubDomain?: string;
  /**
   * 1 to 64 of `a-z0-9_-`, starting with a letter or digit, in any case. Default `copilot`.
   */
  agentId?: string;
  agentDir?: string;
  /**
   * Default `<agentDir>/copilot`, else `~/.openclaw/agents/<agentId>/copilot`.
   */
  copilotHome?: string;
};

export type LoginRequest = {
  token: Secret;
  githubDomain?: string;
  /**
   * 1 to 64 of `a-z0-9_-`, starting with a letter or digit, in any case. Default `copilot`.
   */
  agentId?: string;
  agentDir?: string;
  /**
   * Default `<agentDir>/copilot`, else `~/.openclaw/agents/<agentId>/copilot`.
   */
  copilotHome?: string;
};

export type Message =
  | ({ role: "user" } & UserFields)
  | ({ role: "assistant" } & AssistantFields)
  | ({ role: "toolResult" } & ToolResultFields);

/**
 * From a millisecond to a year.
 */
export type Millis = number;

export type ModelAccess = {
  /**
   * A string names a subscription model, with or without `github-copilot/`.
   */
  model: string | CopilotModel;
  /**
   * Keeps the runtime's files in memory, and stores nothing.
   */
  incognito?: boolean;
  auth?: ExplicitAuth;
  /**
   * The auth profile's GitHub token or, for a BYOK model, the endpoint's key.
   */
  resolvedApiKey?: Secret;
  /**
   * The selected auth profile. Without its key it is an error, never a fall-through.
   */
  authProfileId?: string;
  profileVersion?: string;
  /**
   * A data-residency tenant, such as `acme.ghe.com`.
   */
  githubDomain?: string;
  /**
   * 1 to 64 of `a-z0-9_-`, starting with a letter or digit, in any case. Default `copilot`.
   */
  agentId?: string;
  agentDir?: string;
  /**
   * Default `<agentDir>/copilot`, else `~/.openclaw/agents/<agentId>/copilot`.
   */
  copilotHome?: string;
};

/**
 * What the proxy asks.
 */
export interface Network {
  /**
   * Asked for each new direct connection. No answer leaves it to system DNS and our own table.
   */
  resolveAddresses(query: AddressQuery): Awaitable<ReadonlyArray<string> | undefined>;
  /**
   * Node's root certificates, as PEM. Asked once, and only for TLS.
   */
  trustedRoots(): Awaitable<ReadonlyArray<string>>;
}

export type NewSummary = {
  text: string;
  /**
   * The id of the last message that it stands for.
   */
  through: string;
  tokensBefore: number;
};

export type PoolOptions = {
  /**
   * How long an unused session stays attached, and an unused runtime alive. Default 300,000.
   */
  idleTtlMs?: Millis;
  /**
   * Idle sessions beyond this count are detached, oldest first. Default 64.
   */
  maxSessions?: number;
  /**
   * Idle runtimes beyond this count are stopped, oldest first. Default 8.
   */
  maxRuntimes?: number;
  /**
   * A turn fails after this long in silence, unless a tool, question or compaction is pending. Default 300,000.
   */
  inactivityTimeoutMs?: Millis;
  /**
   * A runtime that answers nothing for this long, not even a ping, is replaced. Default 20,000.
   */
  unresponsiveTimeoutMs?: Millis;
  /**
   * Default: none.
   */
  spendingCap?: SpendingCap;
  /**
   * The folder from which the runtime's package is looked up. Default: this package's.
   */
  installDir?: string;
  /**
   * Default `info`.
   */
  logLevel?: LogLevel;
};

export type PoolStats = {
  runtimes: Array<RuntimeStats>;
  attachedSessions: number;
  /**
   * Turns and compactions that are running or queued.
   */
  activeTurns: number;
  /**
   * The last twenty, oldest first.
   */
  recentTurns: Array<TurnStats>;
};

/**
 * An OpenClaw provider's `request` block, with its secrets resolved.
 */
export type ProviderRequestOptions = {
  /**
   * Admits exactly the configured origin, plain HTTP included; never a link-local or metadata address.
   */
  allowPrivateNetwork?: boolean;
  headers?: Readonly<Record<string, string>>;
  auth?: RequestAuth;
  proxy?: ProxyOptions;
  tls?: TlsOptions;
};

export type ProxyOptions =
  | { mode: "env-proxy"; tls?: TlsOptions }
  | { mode: "explicit-proxy"; url: Secret; tls?: TlsOptions };

export type ProxyRequest = { provider: CopilotProvider; requestSettings?: RequestSettings };

export type Question = { question: string; choices: Array<string>; allowFreeform: boolean };

export type Quota = { name: string; unlimited: boolean; used: number; entitlement: number };

export type ReadLimits = { maxBytes: number };

export type ReasoningEffort = "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

export type ReasoningReplay = "field" | "text" | "none";

export type RequestAuth =
  | { mode: "provider-default" }
  | { mode: "authorization-bearer"; token: Secret }
  | { mode: "header"; headerName: string; value: Secret; prefix?: string };

/**
 * The settings of each request to a user's endpoint. The subscription takes none.
 */
export type RequestSettings = {
  /**
   * Top-level fields, in the API's own spelling, such as `temperature` or Ollama's `options`.
   */
  body?: Readonly<Record<string, unknown>>;
  /**
   * `body` has every setting. Otherwise the output limit, the effort and the request for usage are added.
   */
  complete?: boolean;
  /**
   * On Responses, this moves the system message from `instructions` to the input.
   */
  systemRole?: SystemRole;
  /**
   * Anthropic's cache marks, also over completions. Default: on `anthropic-messages` alone, unless `complete`.
   */
  cacheMarks?: CacheMarks;
  /**
   * Each tool's `strict`. Default: not sent.
   */
  strictTools?: boolean;
  /**
   * `false` sends no tools.
   */
  supportsTools?: boolean;
  /**
   * Completions: how reasoning in plain text goes back. Signed reasoning always does. Default `"field"`.
   */
  reasoningReplay?: ReasoningReplay;
  /**
   * Completions: each reply has a `reasoning_content`, if only an empty one.
   */
  requiresReasoningContent?: boolean;
  /**
   * Completions: content of text alone is sent as a string.
   */
  requiresStringContent?: boolean;
  /**
   * Completions: a message has only its role and content.
   */
  strictMessageKeys?: boolean;
  /**
   * Completions: a tool result names its tool.
   */
  requiresToolResultName?: boolean;
  /**
   * Completions: no user message directly follows a tool result.
   */
  requiresAssistantAfterToolResult?: boolean;
};

export type RouteQuery = {
  provider: string;
  /**
   * The plugins that own this provider id, if known.
   */
  owners?: readonly string[];
  /**
   * The provider's endpoint, if known.
   */
  endpoint?: KnownEndpoint;
};

export type RuntimeFingerprint = { path: string; fingerprint: string };

export type RuntimeInfo = { path: string; pid: number; version: string; protocolVersion: number };

export type RuntimeStats = {
  pid: number;
  agentId: string;
  authMode: AuthMode;
  authProfileId?: string;
};

export type SdkToolResult = {
  resultType: "success" | "failure";
  textResultForLlm: string;
  binaryResultsForLlm?: Array<BinaryResult>;
  error?: string;
};

/**
 * A key, a token, or text that may hold one.
 */
export type Secret = string;

export type SessionLocation = {
  sessionId: string;
  /**
   * 1 to 64 of `a-z0-9_-`, starting with a letter or digit, in any case. Default `copilot`.
   */
  agentId?: string;
  agentDir?: string;
  /**
   * Default `<agentDir>/copilot`, else `~/.openclaw/agents/<agentId>/copilot`.
   */
  copilotHome?: string;
};

/**
 * `attached` is a warm turn; `rebuilt` was given the transcript.
 */
export type SessionOrigin = "attached" | "resumed" | "created" | "rebuilt";

/**
 * The `provider` block of a Copilot SDK session.
 */
export type SessionProviderConfig = {
  type: Family;
  wireApi?: WireApi;
  baseUrl: Secret;
  apiKey?: Secret;
  bearerToken?: Secret;
  headers?: Record<string, string>;
  azure?: AzureOptions;
  modelId: string;
  wireModel: string;
  maxPromptTokens?: number;
  maxOutputTokens?: number;
};

export type SessionRequest = {
  /**
   * Names the conversation. Without it, the session is deleted after the turn.
   */
  sessionId?: string;
  workingDirectory?: string;
  infiniteSessionConfig?: InfiniteSessionConfig;
  /**
   * Default `false`.
   */
  enableSessionTelemetry?: boolean;
  /**
   * Applied to each request to a user's endpoint.
   */
  requestSettings?: RequestSettings;
  /**
   * Replaces the pool's, for this call.
   */
  inactivityTimeoutMs?: Millis;
  /**
   * For the model `auto`: the first of these that the account lists is used, or else GitHub's default.
   */
  autoTiers?: Array<string>;
  /**
   * A string names a subscription model, with or without `github-copilot/`.
   */
  model: string | CopilotModel;
  /**
   * Keeps the runtime's files in memory, and stores nothing.
   */
  incognito?: boolean;
  auth?: ExplicitAuth;
  /**
   * The auth profile's GitHub token or, for a BYOK model, the endpoint's key.
   */
  resolvedApiKey?: Secret;
  /**
   * The selected auth profile. Without its key it is an error, never a fall-through.
   */
  authProfileId?: string;
  profileVersion?: string;
  /**
   * A data-residency tenant, such as `acme.ghe.com`.
   */
  githubDomain?: string;
  /**
   * 1 to 64 of `a-z0-9_-`, starting with a letter or digit, in any case. Default `copilot`.
   */
  agentId?: string;
  agentDir?: string;
  /**
   * Default `<agentDir>/copilot`, else `~/.openclaw/agents/<agentId>/copilot`.
   */
  copilotHome?: string;
};

/**
 * At a cap, a subscription turn stops before its next model call.
 */
export type SpendingCap = {
  perTurn?: Credits;
  /**
   * For each agent and UTC day.
   */
  perDay?: Credits;
};

export type StopReason = "stop" | "length" | "toolUse" | "aborted" | "error";

/**
 * Stands for earlier messages that a transcript no longer returns.
 */
export type SummaryMessage = { role: "summary"; id: string; text: string };

export type SystemRole = "system" | "developer";

/**
 * More of the current message.
 */
export type TextDelta = {
  delta: string;
  /**
   * A retried stream differed from what was shown: `delta` is the whole new text.
   */
  replace?: true;
};

/**
 * PEM text throughout.
 */
export type TlsOptions = {
  ca?: string;
  cert?: string;
  key?: Secret;
  passphrase?: Secret;
  serverName?: string;
  /**
   * Refused if true, as in OpenClaw: give the certificate as `ca` instead.
   */
  insecureSkipVerify?: boolean;
};

export type Tool = {
  /**
   * Its place in the caller's list.
   */
  index: number;
  /**
   * The caller's name, which the declaration may have had to change.
   */
  name: string;
  sequential: boolean;
  declaration: ToolDeclaration;
};

export type ToolCall = { id: string; name: string; arguments: unknown };

export type ToolDeclaration = {
  /**
   * The tool's own name or, if the runtime or a provider would refuse that, a legal one.
   */
  name: string;
  description: string;
  parameters: Record<string, unknown>;
  overridesBuiltInTool: true;
  /**
   * Policy runs inside the caller's `execute`.
   */
  skipPermission: true;
  /**
   * The runtime would otherwise hide tools behind its own search.
   */
  defer: "never";
};

/**
 * A tool as the caller describes it.
 */
export type ToolDescription = {
  name?: string;
  description?: string;
  parameters?: object;
  executionMode?: string;
  /**
   * What is known to be wrong with it, such as a missing `execute` or a schema that is not JSON.
   */
  defect?: string;
};

export type ToolResultFields = {
  id: string;
  toolCallId: string;
  toolName: string;
  text: string;
  isError: boolean;
  images?: Array<Image>;
};

export type ToolReturn = {
  /**
   * Loosely typed: the tool has run, so an odd block must not turn its result into a failure.
   */
  content: unknown;
  isError: boolean;
  terminate: boolean;
};

export type ToolSet = { tools: Array<Tool>; dropped: Array<DroppedTool> };

/**
 * The record of a conversation. It is the truth; a runtime session is a cache of it, and is rebuilt from it
 * when new, lost, corrupt or behind.
 */
export interface Transcript {
  /**
   * Stores messages in order, as each comes: a tool runs only once its call is stored. An `id` that is already
   * stored must be skipped. A failed write stays pending and is tried again, then with what `snapshot` gave.
   */
  append(messages: Array<Message>, snapshot?: JsonValue | null): Awaitable<void>;
  /**
   * The conversation, oldest first, with the ids that `append` was given. Messages older than the newest
   * `maxBytes` may be left out. The turn's own prompt is ignored if present.
   */
  read(limits: ReadLimits): Awaitable<readonly (Message | SummaryMessage)[]>;
  /**
   * Marks the end of what the session has seen, after a turn. `undefined` has the next turn rebuild.
   */
  cursor(): Awaitable<string | undefined>;
  /**
   * Whether nothing was removed up to `cursor`, and nothing but this turn's prompt follows it.
   */
  isCurrent(cursor: string): Awaitable<boolean>;
}

/**
 * What a transcript may also have.
 */
export interface TranscriptExtras {
  /**
   * Stores a summary. From then on, `read` gives it in place of the messages up to `through`. Unless this
   * returns `true`, the summary is kept under `copilotHome`.
   */
  appendSummary(summary: NewSummary): Awaitable<boolean | undefined>;
  /**
   * Called for a message whose write stays pending. A later turn's `append` is given the result.
   */
  snapshot(message: Message): Awaitable<unknown>;
}

/**
 * The callbacks of one turn.
 */
export interface TurnCallbacks {
  events(events: Array<TurnEvent>): Awaitable<void>;
  /**
   * `index` is the tool's place in the turn's list.
   */
  runTool(index: number, callId: string, args: JsonValue): Awaitable<ToolReturn>;
  /**
   * Fires the signal that the turn's tools and questions were given.
   */
  cancel(): Awaitable<void>;
  ask(question: Question): Awaitable<string | undefined>;
  permit(request: JsonValue): Awaitable<unknown>;
  hook(name: string, input: JsonValue, sessionId: string): Awaitable<unknown>;
}

export type TurnEvent =
  | { type: "started" }
  | { type: "modelCallStarted" }
  | ({ type: "text" } & TextDelta)
  | ({ type: "reasoning" } & TextDelta)
  | {
      type: "message";
      /**
       * A finished message. An assistant's comes before its tools run, and starts the text afresh.
       */
      message: Message;
    }
  | {
      type: "usage";
      /**
       * One model call's tokens.
       */
      usage: Usage;
    }
  | { type: "compactionStarted" }
  | {
      type: "compactionEnded";
      /**
       * This is the only event that can follow the end of its turn.
       */
      compaction: Compaction;
    };

export type TurnRequest = {
  /**
   * Names the conversation. Without it, the session is deleted after the turn.
   */
  sessionId?: string;
  workingDirectory?: string;
  infiniteSessionConfig?: InfiniteSessionConfig;
  /**
   * Default `false`.
   */
  enableSessionTelemetry?: boolean;
  /**
   * Applied to each request to a user's endpoint.
   */
  requestSettings?: RequestSettings;
  /**
   * Replaces the pool's, for this call.
   */
  inactivityTimeoutMs?: Millis;
  /**
   * For the model `auto`: the first of these that the account lists is used, or else GitHub's default.
   */
  autoTiers?: Array<string>;
  /**
   * A string names a subscription model, with or without `github-copilot/`.
   */
  model: string | CopilotModel;
  /**
   * Keeps the runtime's files in memory, and stores nothing.
   */
  incognito?: boolean;
  auth?: ExplicitAuth;
  /**
   * The auth profile's GitHub token or, for a BYOK model, the endpoint's key.
   */
  resolvedApiKey?: Secret;
  /**
   * The selected auth profile. Without its key it is an error, never a fall-through.
   */
  authProfileId?: string;
  profileVersion?: string;
  /**
   * A data-residency tenant, such as `acme.ghe.com`.
   */
  githubDomain?: string;
  /**
   * 1 to 64 of `a-z0-9_-`, starting with a letter or digit, in any case. Default `copilot`.
   */
  agentId?: string;
  agentDir?: string;
  /**
   * Default `<agentDir>/copilot`, else `~/.openclaw/agents/<agentId>/copilot`.
   */
  copilotHome?: string;
  /**
   * Replaces the runtime's own system prompt. Keep it the same between turns, so that provider caches hit.
   */
  systemMessage?: string;
  reasoningEffort?: ReasoningEffort;
  /**
   * OpenClaw's think level, used where `reasoningEffort` is absent.
   */
  thinkLevel?: string;
  /**
   * A longer tool result loses its middle, as does one over half the context. CJK characters count four times.
   */
  maxToolResultChars?: number;
  /**
   * Ends the turn at a provider's first passing failure, with a `retryable` error, for a caller that retries.
   */
  callerRetries?: boolean;
  /**
   * What your earlier tries of this turn cost. It counts toward `spendingCap.perTurn`.
   */
  earlierCredits?: Credits;
};

export type TurnResult = {
  /**
   * Messages whose transcript write is still pending.
   */
  unwritten: number;
  session: SessionOrigin;
  /**
   * The largest prompt that the model takes, in tokens. For `auto`, that of the model which it picked.
   */
  promptLimit: number;
  /**
   * The last assistant message's text.
   */
  text: string;
  /**
   * What followed the prompt, in order.
   */
  messages: Array<Message>;
  /**
   * Summed over every model call.
   */
  usage: Usage;
  /**
   * Tool calls that were handed to `execute`. At 0, a failed turn is safe to run again.
   */
  toolsStarted: number;
};

export type TurnStats = {
  agentId: string;
  model: string;
  /**
   * Milliseconds since the epoch.
   */
  endedAt: number;
  durationMs: number;
  /**
   * The model of its last answer, which for `auto` is the one that was picked.
   */
  answeredBy?: string;
  credits?: number;
  session?: SessionOrigin;
  error?: ErrorFields;
};

/**
 * Tokens. `input` leaves out what `cacheRead` and `cacheWrite` count.
 */
export type Usage = {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  total: number;
  /**
   * What GitHub billed, in AI credits of $0.01. Absent unless it said so for every call.
   */
  credits?: number;
};

export type UserFields = {
  id: string;
  text: string;
  /**
   * What the model is shown, if that is more than `text`: who wrote it and when, for example.
   */
  modelText?: string;
  images?: Array<Image>;
};

export type UserInput = {
  prompt: string;
  /**
   * What the transcript holds as the message's `text`, if `prompt` adds context to it. Default: `prompt`.
   */
  storedText?: string;
  /**
   * The id of the prompt's message. Give a retry the same one, and it is stored once. Default: a random one.
   */
  promptId?: string;
  images?: readonly Image[];
};

export type WireApi = "completions" | "responses";
