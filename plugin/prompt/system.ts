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
import { prepareMemorySystemPromptAddition } from "openclaw/plugin-sdk/core";
import type { Run } from "../attempt/scope.js";
import { OPTIONAL } from "../openclaw/optional.js";
import type { OfferedTools } from "../openclaw/tools.js";
import {
  aliasesSection,
  documentationSection,
  environmentSection,
  ownersSection,
} from "./environment.js";
import * as guidance from "./guidance.js";
import { messagingSections } from "./messaging.js";
import { joinSections } from "./sections.js";
import type { Section } from "./sections.js";

export async function buildSystemPrompt(
  run: Run,
  offered: OfferedTools,
  workspaceFiles?: string,
): Promise<string> {
  const { attempt, agentId, agentDir, workspace } = run;
  const callable = new Set(offered.callableToolNames);
  const skills = callable.has("read") && attempt.skillsSnapshot?.prompt.trim();
  const isSubagent = isSubagentSessionKey(attempt.sessionKey);
  const isBrief = attempt.promptMode === "minimal" || isSubagent;
  const { config, provider, modelId, runtimePlan, trigger } = attempt;
  const context = {
    config,
    agentId,
    agentDir,
    provider,
    modelId,
    trigger,
    workspaceDir: workspace.dir,
    promptMode: isBrief ? ("minimal" as const) : ("full" as const),
    runtimeChannel: attempt.messageChannel ?? attempt.messageProvider,
  };
  const ofProvider = runtimePlan?.prompt.resolveSystemPromptContribution(context);
  const plugins = await OPTIONAL.pluginHints.load();
  const systemPrompt = joinSections([
    guidance.IDENTITY,
    guidance.toolGuidance(callable),
    offered.toolSchemaDirectoryPrompt,
    plugins
      ?.listRegisteredPluginAgentPromptGuidance({
        surface: isSubagent ? "subagent" : "openclaw_main",
      })
      .join("\n"),
    guidance.FOLLOW_THROUGH,
    ...Object.values(ofProvider?.sectionOverrides ?? {}),
    ofProvider?.stablePrefix,
    guidance.CONDUCT,
    buildCredentialSafetyPrompt({
      controlToolsAvailable: callable.has("openclaw") || callable.has("gateway"),
    }),
    guidance.TURN_CONTEXT,
    skills && guidance.skillGuidance(skills),
    callable.has(SKILL_WORKSHOP_TOOL_NAME) && buildSkillWorkshopPromptSection().join("\n"),
    ...(isBrief ? [] : await agentSections(run, callable)),
    workspaceFiles,
    // What differs between an agent's chats comes last.
    environmentSection(run),
    ...(isBrief ? [] : await chatSections(run, callable)),
    buildHarnessVisibleReplyGuidance({
      sourceReplyDeliveryMode: attempt.sourceReplyDeliveryMode,
      messageToolAvailable: callable.has("message"),
      requireExplicitMessageTarget: run.needsMessageTarget,
    }),
    attempt.gitCoauthorPrompt,
    attempt.extraSystemPrompt,
    ofProvider?.dynamicSuffix,
  ]);
  return runtimePlan?.prompt.transformSystemPrompt({ ...context, systemPrompt }) ?? systemPrompt;
}

async function agentSections(run: Run, callable: Set<string>): Promise<Section[]> {
  const { attempt, agentId, workspace } = run;
  const { config, sessionKey, preparedModelRuntime } = attempt;
  const ifCallable = (name: string): string | undefined => (callable.has(name) ? name : undefined);
  return [
    // A context engine adds its own instructions about memory.
    !attempt.contextEngine &&
      (await prepareMemorySystemPromptAddition({
        availableTools: callable,
        citationsMode: config?.memory?.citations,
        agentId,
        agentSessionKey: sessionKey,
        sandboxed: workspace.sandbox !== undefined,
      })),
    guidance.projectMemory(preparedModelRuntime?.projectKey),
    buildUiPresentationPrompt({
      screenToolName: ifCallable("screen"),
      showWidgetToolName: ifCallable("show_widget"),
      dashboardToolName: ifCallable("dashboard"),
      portalToolName: ifCallable("portal"),
    }),
    aliasesSection(run),
    documentationSection(),
  ];
}

async function chatSections(run: Run, callable: Set<string>): Promise<Section[]> {
  const { attempt, agentId } = run;
  const { config, sessionKey } = attempt;
  const repliesByText = attempt.sourceReplyDeliveryMode !== "message_tool_only";
  return [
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
    ownersSection(run),
    ...(await messagingSections(run, callable)),
    repliesByText && attempt.silentReplyPromptMode !== "none" && guidance.SILENCE,
  ];
}
