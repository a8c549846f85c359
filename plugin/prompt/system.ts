// The system prompt. Nothing here may change from turn to turn, or provider caches miss.
import {
  buildCredentialSafetyPrompt,
  buildDelegationGuidanceSection,
  buildHarnessVisibleReplyGuidance,
  buildSkillWorkshopPromptSection,
  buildUiPresentationPrompt,
  isSubagentSessionKey,
  resolveMainSessionDelegationMode,
  SKILL_WORKSHOP_TOOL_NAME,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import { buildMemorySystemPromptAddition } from "openclaw/plugin-sdk/core";
import type { Run } from "../attempt/scope.js";
import type { OfferedTools } from "../openclaw/tools.js";
import * as guidance from "./guidance.js";

type Section = string | false | undefined;

export function buildSystemPrompt(
  run: Run,
  offered: OfferedTools,
  workspaceFiles?: string,
): string {
  const { attempt } = run;
  const callable = new Set(offered.callableToolNames);
  const skills = callable.has("read") && attempt.skillsSnapshot?.prompt.trim();
  const isBrief = attempt.promptMode === "minimal" || isSubagentSessionKey(attempt.sessionKey);
  return joinSections([
    guidance.IDENTITY,
    guidance.toolGuidance(callable),
    offered.toolSchemaDirectoryPrompt,
    guidance.CONDUCT,
    buildCredentialSafetyPrompt({
      controlToolsAvailable: callable.has("openclaw") || callable.has("gateway"),
    }),
    guidance.TURN_CONTEXT,
    skills && guidance.skillGuidance(skills),
    callable.has(SKILL_WORKSHOP_TOOL_NAME) && buildSkillWorkshopPromptSection().join("\n"),
    environmentSection(run),
    workspaceFiles,
    ...(isBrief ? [] : mainAgentSections(run, callable)),
    buildHarnessVisibleReplyGuidance({
      sourceReplyDeliveryMode: attempt.sourceReplyDeliveryMode,
      messageToolAvailable: callable.has("message"),
      requireExplicitMessageTarget: run.needsMessageTarget,
    }),
    attempt.gitCoauthorPrompt,
    attempt.extraSystemPrompt,
  ]);
}

export function joinSections(sections: Section[]): string {
  return sections.flatMap((section) => (section && section.trim()) || []).join("\n\n");
}

function mainAgentSections({ attempt, agentId, workspace }: Run, callable: Set<string>): Section[] {
  const { config, sessionKey } = attempt;
  const repliesByText = attempt.sourceReplyDeliveryMode !== "message_tool_only";
  const ifCallable = (name: string): string | undefined => (callable.has(name) ? name : undefined);
  return [
    // A context engine adds its own instructions about memory.
    !attempt.contextEngine &&
      buildMemorySystemPromptAddition({
        availableTools: callable,
        citationsMode: config?.memory?.citations,
        agentId,
        agentSessionKey: sessionKey,
        sandboxed: workspace.sandbox !== undefined,
      }),
    callable.has("sessions_spawn") &&
      buildDelegationGuidanceSection({
        mode: resolveMainSessionDelegationMode({ config, agentId, sessionKey }),
        isMinimal: false,
        hiddenDelegationTool: "`sessions_spawn`",
        hasVisibleSessionSpawn: true,
        hasSessionsYield: callable.has("sessions_yield"),
        hasSubagentsList: callable.has("subagents"),
        hasSessionsSend: callable.has("sessions_send"),
      }).join("\n"),
    buildUiPresentationPrompt({
      screenToolName: ifCallable("screen"),
      showWidgetToolName: ifCallable("show_widget"),
      dashboardToolName: ifCallable("dashboard"),
      portalToolName: ifCallable("portal"),
    }),
    guidance.DOCUMENTATION,
    repliesByText && guidance.REPLY_MARKUP,
    repliesByText && attempt.silentReplyPromptMode !== "none" && guidance.SILENCE,
  ];
}

function environmentSection({ attempt, agentId, workspace }: Run): string {
  const { sandbox, dir, cwd } = workspace;
  const channel = attempt.messageChannel ?? attempt.messageProvider;
  const facts: Section[] = [
    `Agent: ${agentId}`,
    `Model: ${attempt.provider}/${attempt.modelId}`,
    channel && `Channel: ${channel}`,
    `Host: ${process.platform} ${process.arch}`,
    `Workspace: ${JSON.stringify(dir)}`,
    cwd !== dir && `Working directory: ${JSON.stringify(cwd)}`,
    sandbox &&
      `Commands run in a sandbox, in ${JSON.stringify(sandbox.containerWorkdir)}, where host paths do not exist. Use relative paths. Access to the agent's own workspace: ${sandbox.workspaceAccess}.`,
  ];
  return ["## Environment", ...facts.filter(Boolean).map((fact) => `- ${fact}`)].join("\n");
}
