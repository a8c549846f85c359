// `setup`: opts one model in, after showing the change.
import {
  mutateConfigFile,
  readConfigFileSnapshotForWrite,
} from "openclaw/plugin-sdk/config-mutation";
import type { CopilotClientPool } from "../../lib/index.cjs";
import { isSubscription, SUBSCRIPTION } from "../credentials.js";
import { inspectAgent, parseRef } from "../routing.js";
import type { Agent } from "./agent.js";
import { applyChanges, formatPath, planChanges } from "./config-changes.js";
import type { Change, OptIn } from "./config-changes.js";
import { checkEndpoint } from "./endpoint-check.js";
import { problemFinding } from "./report.js";
import type { Block, Finding, Report } from "./report.js";
import { checkSubscription } from "./subscription-check.js";

export interface SetupRequest extends Omit<OptIn, "model"> {
  /** With no provider, a subscription model. */
  model?: string;
  dryRun?: boolean;

  /** Shows the change, and tells whether to write it. */
  review(change: Block[]): Promise<boolean>;
}

export async function setup(
  agent: Agent,
  pool: CopilotClientPool,
  request: SetupRequest,
): Promise<Report> {
  const model = qualify(request.model);
  const { snapshot } = await readConfigFileSnapshotForWrite();
  const changes = planChanges(agent, { ...request, model });
  const problems = await findNewProblems(agent, changes);
  const checks = problems.length > 0 ? problems : await checkAccess(agent, pool, model);
  const report = (ok: boolean, written: boolean, text: string): Report => ({
    ok,
    data: { agentId: agent.agentId, model, changes, written, checks },
    blocks: [...(checks.length > 0 ? [{ findings: checks }] : []), { text }],
  });

  if (checks.some(({ status }) => status === "fail")) {
    return report(false, false, "Nothing was written.");
  }
  if (changes.length === 0) return report(true, false, `${model} is already set up.`);
  const approved = await request.review(describeChanges(snapshot.path, changes));
  if (request.dryRun) return report(true, false, "Nothing was written: this was a dry run.");
  if (!approved) return report(false, false, "Nothing was written. Pass --yes to write it.");

  await mutateConfigFile({
    // If the file was edited during the confirmation prompt, the write fails rather than overwrite it.
    baseHash: snapshot.hash,
    afterWrite: { mode: "auto" },
    mutate: (draft) => applyChanges(draft, changes),
  });
  const doctor = `openclaw copilot doctor${request.agentOnly ? ` --agent ${agent.agentId}` : ""}`;
  return report(true, true, `Written. To try ${model}: \`${doctor} --probe\``);
}

function qualify(given = "auto"): string {
  const name = given.trim();
  const { provider, id } = parseRef(name.includes("/") ? name : `${SUBSCRIPTION}/${name}`);
  if (provider && id && !id.includes("*")) return `${provider.toLowerCase()}/${id}`;
  throw new Error(
    `"${given}" is not one model. Write it as github-copilot/auto or my-provider/my-model.`,
  );
}

async function findNewProblems(agent: Agent, changes: Change[]): Promise<Finding[]> {
  const changed = structuredClone(agent.config);
  applyChanges(changed, changes);
  const before = await inspectAgent(agent);
  const after = await inspectAgent({ ...agent, config: changed });
  return after.problems
    .filter(
      ({ code, path }) => !before.problems.some((old) => old.code === code && old.path === path),
    )
    .map(problemFinding);
}

/** A login, a key or a network can be set up later, so only a model that the account lacks is a failure. */
async function checkAccess(
  agent: Agent,
  pool: CopilotClientPool,
  model: string,
): Promise<Finding[]> {
  const ref = parseRef(model);
  const checks = isSubscription(ref.provider)
    ? await checkSubscription(agent, pool, [model])
    : [await checkEndpoint(agent, ref)];
  return checks
    .filter(({ status }) => status !== "ok")
    .map((check) => (check.name === "model" ? check : { ...check, status: "warn" }));
}

function describeChanges(file: string, changes: Change[]): Block[] {
  const rows = changes.map(({ path, from, to }) => [
    formatPath(path),
    from === undefined ? "-" : JSON.stringify(from),
    JSON.stringify(to),
  ]);
  return [{ heading: `Changes to ${file}` }, { table: [["Setting", "Now", "New"], ...rows] }];
}
