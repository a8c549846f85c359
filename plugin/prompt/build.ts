// The system message, prompt and tools of one turn, after other plugins' hooks have changed them.
import { randomUUID } from "node:crypto";
import { resolveAgentHarnessBeforePromptBuildResult } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Run } from "../attempt/scope.js";
import type { OfferedTools } from "../openclaw/tools.js";
import type { ToolSurface } from "../tools/surface.js";
import type { HostMessage } from "../types.js";
import { assembleContext } from "./context-engine.js";
import { IDENTITY } from "./guidance.js";
import { asContext, escapeMarkers } from "./markers.js";
import { joinSections } from "./sections.js";
import { buildSystemPrompt } from "./system.js";
import { buildTurnContext } from "./turn-context.js";
import { prepareTurn } from "./turn-prepare.js";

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
  // The host wants the system prompt synchronously, once a hook may have narrowed the tools that it describes.
  const placeholder = randomUUID();
  const { before, after } = await prepareTurn(run, history);
  const built = await resolveAgentHarnessBeforePromptBuildResult({
    prompt: attempt.prompt,
    currentUserMessage: attempt.transcriptPrompt ?? attempt.prompt,
    currentUserMessageId: promptId,
    messages: history,
    ctx: run.hookContext,
    developerInstructions: {
      build({ toolsAllow }) {
        if (toolsAllow) offered = surface.offer(toolsAllow);
        return placeholder;
      },
    },
    toolAuthority: {
      fingerprint: attempt.toolAuthorityFingerprint,
      activeToolNames: () => offered.callableToolNames,
      assertActive: attempt.hostCapabilities.assertActive,
    },
  });
  const own = joinSections([await buildSystemPrompt(run, offered, workspaceFiles), engineAddition]);
  return {
    systemMessage: built.developerInstructions.replace(placeholder, () => own),
    prompt: joinSections([
      asContext(await buildTurnContext(run, offered.callableToolNames)),
      escapeMarkers(
        joinSections([...before, built.prompt, ...after]),
        Boolean(attempt.internalEvents?.length),
      ),
    ]),
    offered,
  };
}
