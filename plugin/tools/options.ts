// The attempt's context, as the host's tool factory takes it. A missing field raises no error: it
// silently removes an owner's rights or loosens a policy.
import { realpathSync } from "node:fs";
import {
  buildEmbeddedAttemptToolRunContext,
  resolveAttemptSpawnWorkspaceDir,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Run } from "../attempt/scope.js";
import { UNDECLARED_POLICY_FIELDS } from "../openclaw/tools.js";
import type { ToolOptions } from "../openclaw/tools.js";
import type { Attempt } from "../types.js";
import { stagedPathsByFileId } from "./staged-media.js";

/** The attempt's fields that the factory takes under the same name. */
const FORWARDED = [
  "allocateToolOutcomeOrdinal",
  "allowGatewaySubagentBinding",
  "channelContext",
  "conversationRecall",
  "cronCreatorAuthorityUnavailableReason",
  "delegationCapability",
  "disableMessageTool",
  "enableHeartbeatTool",
  "forceHeartbeatTool",
  "forceMessageTool",
  "inputProvenance",
  "isTurnTainted",
  "messageChannel",
  "modelId",
  "onToolOutcome",
  "oneShotCliRun",
  "preparedModelRuntime",
  "requireWorkspaceOnly",
  "runId",
  "sessionId",
  "skillsSnapshot",
  "trustedInternalHandoff",
] as const satisfies readonly (keyof Attempt & keyof ToolOptions)[];

export function messageToolOwnsReply(attempt: Attempt): boolean {
  return (
    attempt.forceMessageTool === true || attempt.sourceReplyDeliveryMode === "message_tool_only"
  );
}

export function toolOptionsOf(run: Run): ToolOptions {
  const { attempt, workspace } = run;
  const { model, messageChannel, permissionMode, onToolResult } = attempt;
  const { sandbox, original } = workspace;
  return {
    ...buildEmbeddedAttemptToolRunContext({
      ...attempt,
      forceMessageTool: messageToolOwnsReply(attempt),
    }),
    ...pick(attempt, [...FORWARDED, ...UNDECLARED_POLICY_FIELDS]),

    agentId: run.agentId,
    agentDir: run.agentDir,
    policyAgentId: attempt.sandboxAgentId,
    sessionKey: run.policySessionKey,
    runSessionKey: attempt.sessionKey ?? attempt.sessionId,
    sessionConfigSource: attempt.oneShotCliRun ? "pinned" : "runtime",
    authProfileStore: attempt.toolAuthProfileStore ?? attempt.authProfileStore,
    abortSignal: run.signal,

    messageProvider: attempt.messageProvider ?? messageChannel,
    inboundEventKind: attempt.currentInboundEventKind,
    requireExplicitMessageTarget: run.needsMessageTarget,
    questionPrompt: onToolResult && { send: onToolResult, messageChannel },

    modelProvider: attempt.provider,
    modelApi: model.api,
    modelBaseUrl: model.baseUrl,
    modelCompat: model.compat as ToolOptions["modelCompat"],
    modelContextWindowTokens: attempt.contextTokenBudget ?? model.contextWindow,
    modelHasVision: model.input?.includes("image") ?? false,

    sandbox,
    stagedMediaPaths: stagedPathsByFileId(attempt.media),
    workspaceDir: workspace.dir,
    cwd: workspace.cwd,
    spawnWorkspaceDir:
      workspace.cwd === workspace.dir
        ? resolveAttemptSpawnWorkspaceDir({ sandbox, resolvedWorkspace: original })
        : original,
    sessionPermissionPolicy: permissionMode && {
      mode: permissionMode,
      root: attempt.sessionRoot ?? realpathSync(original),
    },
    exec: { ...attempt.execOverrides, config: attempt.config, elevated: attempt.bashElevated },

    inheritRuntimeToolAllowlist: true,
    webSearchEnabled: attempt.toolOverrides?.webSearch !== false,
    skillWorkshop: {
      env: attempt.skillWorkshopProposalEnv,
      proposalOnly: attempt.skillWorkshopProposalOnly,
      updateProposals: attempt.skillWorkshopUpdateProposals,
      autonomousCapture: attempt.skillWorkshopAutonomousCapture,
      origin: attempt.skillWorkshopOrigin,
      proposalMutationBudget: attempt.skillWorkshopProposalMutationBudget,
      proposalRevision: attempt.skillWorkshopProposalRevision,
      libraryAuthoring: attempt.skillLibraryAuthoring,
    },
  };
}

function pick(source: object, keys: string[]): object {
  return Object.fromEntries(keys.map((key) => [key, Reflect.get(source, key)]));
}
