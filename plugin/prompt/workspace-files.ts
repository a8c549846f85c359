// AGENTS.md and the other workspace files, which the runtime is not allowed to load for itself.
import { basename, join, relative } from "node:path";
import {
  buildBootstrapContextForFiles,
  embeddedAgentLog,
  isSubagentSessionKey,
  resolveBootstrapFilesForRun,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import { resolveAgentConfig } from "openclaw/plugin-sdk/agent-scope-runtime";
import type { Run } from "../attempt/scope.js";

type WorkspaceFile = Awaited<ReturnType<typeof resolveBootstrapFilesForRun>>[number];

const FIRST_RUN_FILE = "BOOTSTRAP.md";

export interface WorkspaceFiles {
  /** Of the system prompt, within the operator's size limits. */
  section?: string;
  sizes: { name: string; path: string; rawChars: number; injectedChars: number }[];
}

export async function readWorkspaceFiles(run: Run): Promise<WorkspaceFiles> {
  const { attempt, agentId, workspace } = run;
  const { config = {} } = attempt;
  const injection =
    resolveAgentConfig(config, agentId)?.contextInjection ??
    config.agents?.defaults?.contextInjection;
  if (run.isRaw || injection === "never") return { sizes: [] };

  const agentWorkspace = attempt.bootstrapWorkspaceDir ?? workspace.original;
  const files = await readFiles(run, agentWorkspace);
  if (agentWorkspace !== workspace.original) {
    const projectFiles = await readFiles(run, workspace.original);
    files.push(...projectFiles.filter(({ name }) => name === "AGENTS.md"));
  }
  const excerpts = buildBootstrapContextForFiles(files, { config, agentId, warn });
  if (excerpts.length === 0) return { sizes: [] };

  const isFirstRun = excerpts.some(({ path }) => basename(path) === FIRST_RUN_FILE);
  const sizes = files.map(({ name, path, content = "" }) => ({
    name,
    path,
    rawChars: content.trimEnd().length,
    injectedChars: excerpts.find((excerpt) => excerpt.path === path)?.content.length ?? 0,
  }));
  const section = [
    "# Workspace files",
    "The user maintains these. Follow AGENTS.md, take your manner from SOUL.md, and treat USER.md and MEMORY.md as what you know, unless an instruction above says otherwise.",
    ...(isFirstRun ? [`This workspace is new: begin by following ${FIRST_RUN_FILE}.`] : []),
    ...excerpts.map(({ path, content }) => `## ${pathForTools(run, path)}\n${content}`),
  ].join("\n\n");
  return { section, sizes };
}

async function readFiles(
  { attempt, agentId }: Run,
  workspaceDir: string,
): Promise<WorkspaceFile[]> {
  const files = await resolveBootstrapFilesForRun({
    workspaceDir,
    agentId,
    config: attempt.config,
    sessionKey: attempt.sessionKey,
    sessionId: attempt.sessionId,
    bootstrapUserProfileId: attempt.bootstrapUserProfileId,
    chatType: attempt.chatType,
    contextMode: attempt.bootstrapContextMode,
    runKind: attempt.bootstrapContextRunKind,
    warn,
  });
  // BOOTSTRAP.md has the model question the user, so runs with no user leave it out.
  const isAttended =
    (attempt.bootstrapContextRunKind ?? "default") === "default" &&
    !isSubagentSessionKey(attempt.sessionKey);
  return files.filter(({ name, missing }) => !missing && (isAttended || name !== FIRST_RUN_FILE));
}

/** In a sandbox, the tools see a copy of the workspace. */
function pathForTools({ workspace }: Run, path: string): string {
  const inside = relative(workspace.original, path);
  return inside.startsWith("..") ? path : join(workspace.dir, inside);
}

function warn(message: string): void {
  embeddedAgentLog.warn(message);
}
