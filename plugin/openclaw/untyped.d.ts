// The parts of OpenClaw's SDK that we use and that ship without types. The host tests call each.

declare module "openclaw/plugin-sdk/agent-harness-tool-runtime" {
  import type { createOpenClawCodingTools } from "openclaw/plugin-sdk/agent-harness";

  type ToolOptions = NonNullable<Parameters<typeof createOpenClawCodingTools>[0]>;
  type Attempt = import("../types.js").Attempt;
  type Tool = import("../types.js").HostTool;

  export type CatalogExecutor = NonNullable<ToolOptions["toolSearchCatalogExecutor"]>;

  export function getCoreTtsToolResultMediaUrls(result: unknown): readonly string[] | undefined;

  export interface OfferedTools {
    tools: Tool[];
    /** Includes the tools behind tool search or code mode. */
    callableToolNames: string[];
    toolSchemaDirectoryPrompt?: string;
  }

  export function createAgentHarnessToolSurfaceRuntime(
    params: Partial<Attempt> & {
      modelProvider: string;
      modelToolsEnabled: boolean;
      isRawModelRun: boolean;
      forceCodeModeControls?: boolean;
      runtimeToolAllowlist?: string[];
      supportsDeferredToolCalls: boolean;
      executeTool: CatalogExecutor;
    },
  ): Pick<
    ToolOptions,
    | "config"
    | "includeToolSearchControls"
    | "runtimeToolAllowlist"
    | "toolSearchCatalogExecutor"
    | "toolSearchCatalogRef"
  > & {
    codeModeControlsEnabled: boolean;
    cleanup(): void;
    compactTools(
      tools: Tool[],
      options: { localModelLeanApplied: boolean },
    ): {
      promptToolPolicy: {
        apply(narrowing: { toolsAllow?: string[]; forceToolNames?: string[] }): OfferedTools;
      };
    };
  };

  export function normalizeAcceptedSessionSpawnResult(
    result: unknown,
  ): NonNullable<import("../types.js").AttemptResult["acceptedSessionSpawns"]>[number] | null;

  export function consumeTrustedToolNoStartError(error: unknown): boolean;

  /** Tells the tool that produced a result that the result is stored. */
  export function acknowledgeInternalToolResult(result: object): void;
}

declare module "openclaw/plugin-sdk/session-transcript-runtime" {
  type Message = import("../types.js").HostMessage;

  export interface TranscriptTarget {
    agentId?: string;
    sessionId: string;
    sessionKey?: string;
    storePath?: string;
  }

  export interface TranscriptEvent {
    type: string;
    id: string;
    message?: Message;
  }

  export function readSessionTranscriptRawDelta(
    params: TranscriptTarget & { cursor?: string; maxEvents: number; maxBytes: number },
  ): Promise<
    | { kind: "missing" }
    | { kind: "reset" }
    | { kind: "page"; cursor: string; events: { event: TranscriptEvent }[]; hasMore: boolean }
  >;

  export function appendSessionTranscriptMessagesByIdentity(
    params: TranscriptTarget & {
      config?: import("../types.js").HostConfig;
      cwd?: string;
      messages: {
        message: Message;
        prepareMessageAfterIdempotencyCheck?(message: Message): Message;
      }[];
    },
  ): Promise<
    {
      appended: boolean;
      anchor?: import("../types.js").TranscriptAnchor;
      message: Message;
      messageId: string;
    }[]
  >;

  export function publishSessionTranscriptUpdateByIdentity(
    params: TranscriptTarget & {
      update: { message: Message; messageId: string; messageSeq?: number; runId?: string };
    },
  ): Promise<void>;

  export function hasPromptImageInput(input: object | undefined): boolean;
}

declare module "openclaw/plugin-sdk/agent-sessions" {
  type Manager = import("../types.js").HostSessionManager;

  export const SessionManager: {
    inMemory(): Manager;
    openAsync(
      target: import("openclaw/plugin-sdk/session-transcript-runtime").TranscriptTarget,
    ): Promise<Manager>;
    /** Unlike the plain readers, this stops at a reset and includes summaries. */
    openModelContextAsync(
      target: import("openclaw/plugin-sdk/session-transcript-runtime").TranscriptTarget,
      options: { limits?: { maxBytes: number; maxEvents: number } },
    ): Promise<Manager>;
  };
}

declare module "openclaw/plugin-sdk/provider-auth-runtime" {
  export function resolveApiKeyForProvider(params: {
    provider: string;
    cfg?: import("../types.js").HostConfig;
    agentDir?: string;
    profileId?: string;
    store?: import("../types.js").Attempt["authProfileStore"];
    lockedProfile: boolean;
  }): Promise<{ apiKey?: string }>;
}

declare module "openclaw/plugin-sdk/session-key-runtime" {
  export function isIncognitoSessionKey(sessionKey: string | undefined): boolean;
}

declare module "openclaw/plugin-sdk/llm" {
  export function clampThinkingLevel(model: import("../types.js").HostModel, level: string): string;
  /** Returns the arguments, coerced to the tool's schema, or throws what is wrong with them. */
  export function validateToolArguments(
    tool: import("../types.js").HostTool,
    call: { name: string; arguments: unknown },
  ): unknown;

  /** Fills in `usage.cost`. */
  export function calculateCost(
    model: import("../types.js").HostModel,
    usage: import("../types.js").HostAssistantMessage["usage"],
  ): void;
}

declare module "openclaw/plugin-sdk/text-utility-runtime" {
  export function resolveLiveToolResultMaxChars(params: { contextWindowTokens: number }): number;
}

declare module "openclaw/plugin-sdk/fetch-runtime" {
  export function shouldUseEnvHttpProxyForUrl(url: string): boolean;
}

declare module "openclaw/plugin-sdk/time-runtime" {
  export function formatZonedTimestamp(
    date: Date,
    options: { timeZone?: string; displayWeekday?: boolean },
  ): string | undefined;
}

declare module "openclaw/plugin-sdk/provider-stream-shared" {
  type Fields = Record<string, unknown>;
  type Model = import("../types.js").HostModel;

  /** We read only the payload, and not the stream that it returns. */
  export type StreamFn = (
    model: Model,
    context: Fields,
    options: Fields & { onPayload(payload: Fields): unknown },
  ) => void;

  export function createDeepSeekV4OpenAICompatibleThinkingWrapper(params: {
    baseStreamFn: StreamFn;
    thinkingLevel: string;
    shouldPatchModel(model: Model): boolean;
  }): StreamFn;
}

declare module "openclaw/plugin-sdk/provider-stream" {
  import type { StreamFn } from "openclaw/plugin-sdk/provider-stream-shared";

  type Wrapper = (base: StreamFn, params: Record<string, unknown>) => StreamFn;
  export const createOpenAIResponsesContextManagementWrapper: Wrapper;
  export const createOpenRouterSystemCacheWrapper: Wrapper;
}

declare module "openclaw/plugin-sdk/provider-http" {
  export function resolveProviderRequestCapabilities(route: object): {
    usesKnownNativeOpenAIRoute: boolean;
  };
}

declare module "openclaw/plugin-sdk/simple-completion-runtime" {
  export function completeWithPreparedSimpleCompletionModel(params: {
    model: import("../types.js").HostModel;
    auth: { apiKey: string };
    cfg?: import("../types.js").HostConfig;
    context: object;
    options: object;
  }): Promise<{ errorMessage?: string }>;
}

declare module "openclaw/plugin-sdk/html-entity-runtime" {
  export function decodeHtmlEntities(html: string): string;
}

declare module "openclaw/plugin-sdk/provider-model-shared" {
  export function resolveToolCallArgumentsEncoding(model: object): string | undefined;
}

declare module "openclaw/plugin-sdk/codex-mcp-projection" {
  import type { materializeRequesterScopedMcpToolsForHarnessRun } from "openclaw/plugin-sdk/agent-harness-runtime";

  export interface McpApprovalRequest {
    signal?: AbortSignal;
    safeToolName: string;
    toolCallId: string;
    serverName: string;
    toolName: string;
  }

  export function materializeStaticMcpToolsForHarnessRun(
    params: Parameters<typeof materializeRequesterScopedMcpToolsForHarnessRun>[0] & {
      autoApproveCodexAppServerApprovals: boolean;
      /** Throws to refuse. */
      requestInteractiveCodexApproval(request: McpApprovalRequest): Promise<void>;
    },
  ): Promise<{
    tools: import("../types.js").HostTool[];
    diagnosticNotice?: string;
    dispose(): Promise<void>;
  }>;
}

declare module "openclaw/plugin-sdk/sandbox" {
  export function sanitizeEnvVars(variables: Record<string, string>): { blocked: string[] };
}

declare module "openclaw/plugin-sdk/tts-runtime" {
  export function buildTtsSystemPromptHint(
    config: import("../types.js").HostConfig,
    agentId: string,
    options: { messageToolOnly: boolean },
  ): string | undefined;
}

declare module "openclaw/plugin-sdk/cron-store-runtime" {
  export function resolveCronStorePath(): string;
  export function loadCronStore(
    storePath: string,
  ): Promise<{ jobs: { id: string; payload: { model?: string } }[] }>;
}
