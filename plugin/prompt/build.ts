// All that the model is told in one turn, after other plugins have had their say.
import { resolveAgentHarnessBeforePromptBuildResult } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Run } from "../attempt/scope.js";
import type { OfferedTools } from "../openclaw/tools.js";
import type { ToolSurface } from "../tools/surface.js";
import type { HostMessage } from "../types.js";
import { assembleContext } from "./context-engine.js";
import { IDENTITY } from "./guidance.js";
import { asContext, asWords } from "./markers.js";
import { buildSystemPrompt, joinSections } from "./system.js";
import { buildTurnContext } from "./turn-context.js";

export interface Prompt {
  systemMessage: string;
  prompt: string;
  offered: OfferedTools;
}

interface Ingredients {
  surface: ToolSurface;
  history: HostMessage[];
  workspaceFiles?: string;
  promptId: string;
}

export async function buildPrompt(run: Run, ingredients: Ingredients): Promise<Prompt> {
  const { attempt, transcript } = run;
  const { surface, history, workspaceFiles, promptId } = ingredients;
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
      asWords(built.prompt, Boolean(attempt.internalEvents?.length)),
    ]),
    offered,
  };
}
