// The system message, prompt and tools of one turn, after other plugins' hooks have changed them.
import { resolveAgentHarnessBeforePromptBuildResult } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Run } from "../attempt/scope.js";
import type { OfferedTools } from "../openclaw/tools.js";
import type { ToolSurface } from "../tools/surface.js";
import type { HostMessage } from "../types.js";
import { assembleContext } from "./context-engine.js";
import { IDENTITY } from "./guidance.js";
import { asContext, escapeMarkers } from "./markers.js";
import { buildSystemPrompt, joinSections } from "./system.js";
import { buildTurnContext } from "./turn-context.js";

export interface Prompt {
  systemMessage: string;
  prompt: string;
  offered: OfferedTools;
}

interface PromptInputs {
  surface: ToolSurface;
  history: HostMessage[];
  workspaceFiles?: string;
  promptId: string;
}

export async function buildPrompt(run: Run, inputs: PromptInputs): Promise<Prompt> {
  const { attempt, transcript } = run;
  const { surface, history, workspaceFiles, promptId } = inputs;
  let offered = surface.offer();
  if (run.isRaw) {
    transcript.replaceHistory([]);
    return { systemMessage: IDENTITY, prompt: attempt.prompt, offered };
  }

  const engineAddition = await assembleContext(run, history, offered.callableToolNames);
  const built = await resolveAgentHarnessBeforePromptBuildResult({
    prompt: attempt.prompt,
    currentUserMessage: attempt.transcriptPrompt ?? attempt.prompt,
    currentUserMessageId: promptId,
    messages: history,
    ctx: run.hookContext,
    developerInstructions: {
      build({ toolsAllow }) {
        if (toolsAllow) offered = surface.offer(toolsAllow);
        return joinSections([buildSystemPrompt(run, offered, workspaceFiles), engineAddition]);
      },
    },
    toolAuthority: {
      fingerprint: attempt.toolAuthorityFingerprint,
      activeToolNames: () => offered.callableToolNames,
      assertActive: attempt.hostCapabilities.assertActive,
    },
  });
  return {
    systemMessage: built.developerInstructions,
    prompt: joinSections([
      asContext(buildTurnContext(run, offered.callableToolNames)),
      escapeMarkers(built.prompt, Boolean(attempt.internalEvents?.length)),
    ]),
    offered,
  };
}
