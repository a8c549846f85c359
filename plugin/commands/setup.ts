// `setup`: opts one model in, after showing the change.
import type { CopilotClientPool } from "../../lib/index.cjs";
import { isSubscription } from "../credentials.js";
import { inspectAgent, parseRef } from "../routing.js";
import type { Agent } from "./agent.js";
import { applyChanges, planChanges, readSetting } from "./config-changes.js";
import type { Change, OptIn } from "./config-changes.js";
import { qualify } from "./model-name.js";
import { reviewAndWrite } from "./config-review.js";
import type { ReviewOptions } from "./config-review.js";
import { findDifferences } from "./differences.js";
import { checkEndpoint } from "./endpoint-check.js";
import { problemFinding } from "./report.js";
import type { Block, Finding, Report } from "./report.js";
import { checkSubscription } from "./subscription-check.js";
import { addTokenProfile, findHostToken } from "./token-profile.js";

export interface SetupRequest extends Omit<OptIn, "model">, ReviewOptions {
  /** With no provider, a subscription model. */
  model?: string;
  /** Also adds an auth profile that names the token variable in use. */
  tokenProfile?: boolean;
}

export async function setup(
  agent: Agent,
  pool: CopilotClientPool,
  request: SetupRequest,
): Promise<Report> {
  const model = qualify(request.model);
  const routing = planChanges(agent, { ...request, model });
  const changes = [...routing, ...(await admitPrivateEndpoint(agent, model))];
  const changed = withChanges(agent, changes);
  const problems = await findNewProblems(agent, changed);
  const { variable } = request.tokenProfile ? await findHostToken(agent) : {};
  const differences = (await findDifferences(changed, [model])).filter(
    ({ name }) => !variable || name !== "btw",
  );
  const checks =
    problems.length > 0 ? problems : [...(await checkAccess(changed, pool, model)), ...differences];
  const findings: Block[] = checks.length > 0 ? [{ findings: checks }] : [];
  const report = (ok: boolean, written: boolean, blocks: Block[]): Report => ({
    ok,
    data: { agentId: agent.agentId, model, changes, written, checks },
    blocks,
  });

  if (checks.some(({ status }) => status === "fail")) {
    return report(false, false, [...findings, { text: "Nothing was written." }]);
  }
  if (changes.length === 0 && !variable) {
    return report(true, false, [...findings, { text: `${model} is already set up.` }]);
  }
  const profile = variable
    ? [
        {
          text: `An auth profile will name ${variable}. OpenClaw's built-in runtime can then use that token too.`,
        },
      ]
    : [];
  const refusal = await reviewAndWrite(changes, request, [...profile, ...findings]);
  if (refusal) return report(refusal.ok, false, [{ text: refusal.text }]);
  if (variable) await addTokenProfile(agent, variable);
  const doctor = `openclaw copilot doctor${request.agentOnly ? ` --agent ${agent.agentId}` : ""}`;
  return report(true, true, [{ text: `Written. To try ${model}: \`${doctor} --probe\`` }]);
}

function withChanges(agent: Agent, changes: Change[]): Agent {
  const config = structuredClone(agent.config);
  applyChanges(config, changes);
  return { ...agent, config };
}

/** The setting that admits a local server, if it is all that the model's endpoint lacks and is not set to false. */
async function admitPrivateEndpoint(agent: Agent, model: string): Promise<Change[]> {
  const ref = parseRef(model);
  const id = Object.keys(agent.config.models?.providers ?? {}).find(
    (key) => key.toLowerCase() === ref.provider,
  );
  const path = ["models", "providers", id ?? "", "request", "allowPrivateNetwork"];
  if (!id || isSubscription(id) || readSetting(agent.config, path) !== undefined) return [];
  const optIn = [{ path, to: true }];
  const isRefused = async (candidate: Agent): Promise<boolean> =>
    (await checkEndpoint(candidate, ref)).code === "COPILOT_ENDPOINT_REFUSED";
  return (await isRefused(agent)) && !(await isRefused(withChanges(agent, optIn))) ? optIn : [];
}

async function findNewProblems(agent: Agent, changed: Agent): Promise<Finding[]> {
  const before = await inspectAgent(agent);
  const after = await inspectAgent(changed);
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
