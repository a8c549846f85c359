// Where the agent runs, and whom it serves.
import { existsSync, realpathSync } from "node:fs";
import { hostname, release, type } from "node:os";
import { basename, dirname, join } from "node:path";
import { resolveAttemptFsWorkspaceOnly } from "openclaw/plugin-sdk/agent-harness-runtime";
import { resolveAgentConfig } from "openclaw/plugin-sdk/agent-scope-runtime";
import type { Run } from "../attempt/scope.js";
import { listSection } from "./sections.js";
import type { Section } from "./sections.js";

const MAX_LISTED_OWNERS = 16;
const SHELL = process.platform === "win32" ? "PowerShell" : basename(process.env.SHELL ?? "sh");
const MACHINE = `${hostname()}, ${type()} ${release()} (${process.arch}), Node ${process.version}, shell ${SHELL}`;
const LOCAL_DOCS = findLocalDocs();

export function environmentSection({ attempt, agentId, workspace }: Run): Section {
  const { config = {}, preparedModelRuntime } = attempt;
  const { sandbox, dir, cwd } = workspace;
  const channel = attempt.messageChannel ?? attempt.messageProvider;
  const name = resolveAgentConfig(config, agentId)?.identity?.name;
  const repository = preparedModelRuntime?.repoRoot;
  return listSection("Environment", [
    `Agent: ${agentId}${name ? `, named ${JSON.stringify(name)}` : ""}`,
    `Model: ${attempt.provider}/${attempt.modelId}. Give this name if you are asked which model you are.`,
    channel && `Channel: ${channel}`,
    `Host: ${MACHINE}`,
    `Workspace: ${JSON.stringify(dir)}`,
    cwd !== dir &&
      `Working directory, for tools and results: ${JSON.stringify(cwd)}. The workspace holds only your instructions and memory.`,
    !sandbox && repository ? `Repository: ${JSON.stringify(repository)}` : undefined,
    resolveAttemptFsWorkspaceOnly({ config, sessionAgentId: agentId }) &&
      "File tools reach only the working directory, so keep scratch files in its .openclaw/tmp/, not in /tmp.",
    sandbox &&
      `Commands run in a sandbox, in ${JSON.stringify(sandbox.containerWorkdir)}, where host paths do not exist. Use relative paths. Access to the agent's own workspace: ${sandbox.workspaceAccess}. Subagents are sandboxed too, so ask the user for anything on the host.`,
    sandbox?.browser &&
      `The sandbox has a browser. The host's is ${sandbox.browserAllowHostControl ? "allowed too" : "blocked"}.`,
  ]);
}

export function ownersSection({ attempt: { ownerNumbers = [] } }: Run): Section {
  const listed = ownerNumbers.slice(0, MAX_LISTED_OWNERS).map((id) => JSON.stringify(id));
  return (
    listed.length > 0 &&
    `## Allowed senders\n${listed.join(", ")}. Being listed does not make a sender the owner.`
  );
}

export function aliasesSection({ attempt }: Run): Section {
  const aliases = attempt.preparedModelRuntime?.configuredModelAliases ?? [];
  const lines = aliases.map(({ alias, provider, model }) => `${alias}: ${provider}/${model}`);
  return listSection("Model aliases (use a full provider/model as it is given)", lines.toSorted());
}

export function documentationSection(): string {
  const where = LOCAL_DOCS
    ? `${JSON.stringify(LOCAL_DOCS)} (mirrored at https://docs.openclaw.ai)`
    : "https://docs.openclaw.ai";
  return `## About OpenClaw
For how OpenClaw works, first read its docs in ${where}; settings are in gateway/configuration-reference.md. Where they are silent, say so and read https://github.com/openclaw/openclaw. Make up no commands. Diagnose with \`openclaw status\`. The owner updates it with /update, the Control UI or \`openclaw update\`.`;
}

/** They ship beside the host's program. */
function findLocalDocs(): string | undefined {
  const [, program] = process.argv;
  if (!program || !existsSync(program)) return undefined;
  const folder = dirname(realpathSync(program));
  return [folder, dirname(folder)]
    .map((root) => join(root, "docs"))
    .find((docs) => existsSync(join(docs, "gateway")));
}
