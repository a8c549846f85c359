// The sizes that `/context` shows. Without them, the host estimates its own runtime's prompt.
import type { Run } from "../attempt/scope.js";
import type { ToolSchema } from "../request/sample.js";
import type { AttemptResult } from "../types.js";
import type { WorkspaceFiles } from "./workspace-files.js";

const SKILL = /<skill>\s*<name>(.*?)<\/name>.*?<\/skill>/gs;

export function reportPrompt(
  { attempt, workspace }: Run,
  systemMessage: string,
  { section = "", sizes }: WorkspaceFiles,
  tools: ToolSchema[],
): AttemptResult["systemPromptReport"] {
  const listed = attempt.skillsSnapshot?.prompt.trim() ?? "";
  const skills = systemMessage.includes(listed) ? listed : "";
  const entries = tools.map(({ name, description = "", parameters = {} }) => ({
    name,
    summaryChars: description.length,
    schemaChars: JSON.stringify(parameters).length,
  }));
  return {
    source: "run",
    generatedAt: Date.now(),
    sessionId: attempt.sessionId,
    sessionKey: attempt.sessionKey,
    provider: attempt.provider,
    model: attempt.modelId,
    workspaceDir: workspace.dir,
    sandbox: { sandboxed: workspace.sandbox !== undefined },
    systemPrompt: {
      chars: systemMessage.length,
      projectContextChars: section.length,
      nonProjectContextChars: systemMessage.length - section.length,
    },
    injectedWorkspaceFiles: sizes.map((file) => ({
      ...file,
      missing: false,
      truncated: file.injectedChars < file.rawChars,
    })),
    skills: {
      promptChars: skills.length,
      entries: [...skills.matchAll(SKILL)].map(([block, name]) => ({
        name,
        blockChars: block.length,
      })),
    },
    tools: {
      listChars: 0,
      schemaChars: entries.reduce((sum, { schemaChars }) => sum + schemaChars, 0),
      entries,
    },
  };
}
