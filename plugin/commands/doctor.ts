// `doctor`: each thing that a turn needs, tried in the order in which a turn needs it.
import { resolveCopilotAuth } from "../../lib/index.cjs";
import type { ConfigProblem, ConfigRoute, CopilotClientPool } from "../../lib/index.cjs";
import type { LazyPool } from "../pool.js";
import { OPTIONAL } from "../openclaw/optional.js";
import { inspectAgent, parseRef } from "../routing.js";
import type { Agent } from "./agent.js";
import { findDifferences } from "./differences.js";
import { checkEndpoint } from "./endpoint-check.js";
import { probe } from "./probe.js";
import { failed, problemFinding } from "./report.js";
import type { Finding, Report } from "./report.js";
import { checkSubscription } from "./subscription-check.js";

export interface DoctorOptions {
  /** Also makes one model call. */
  probe?: boolean;
}

/** A BYOK runtime needs no network or credential to start, so this tests only the start. It is never called. */
const PLACEHOLDER_MODEL = { provider: "doctor", id: "none", baseUrl: "https://example.com/v1" };

export async function doctor(
  agent: Agent,
  pool: LazyPool,
  options: DoctorOptions = {},
): Promise<Report> {
  const checks = await pool
    .borrow((client) => runChecks(agent, client, options))
    // Each check reports its own faults, so this is the addon failing to load or to give a pool.
    .catch((error: unknown) => [failed("addon", error)]);
  const failures = checks.filter(({ status }) => status === "fail").length;
  const summary = failures === 1 ? "1 check failed." : `${failures || "No"} checks failed.`;
  return {
    ok: failures === 0,
    data: { agentId: agent.agentId, checks },
    blocks: [
      { heading: `Copilot doctor for agent ${agent.agentId}` },
      { findings: checks },
      { text: summary },
    ],
  };
}

async function runChecks(
  agent: Agent,
  pool: CopilotClientPool,
  options: DoctorOptions,
): Promise<Finding[]> {
  const { routes, problems } = await inspectAgent(agent);
  const runtime = await checkRuntime(agent, pool);
  const started = runtime.every(({ status }) => status === "ok");
  const checks: Finding[] = [
    { name: "addon", status: "ok", message: `Loaded for ${process.platform}-${process.arch}.` },
    ...(await checkHost()),
    ...checkConfig(routes, problems),
    ...runtime,
  ];

  const subscribed = routes
    .filter(({ mode }) => mode === "github-copilot")
    .map(({ model }) => model);
  if (subscribed.length > 0) {
    if (started) checks.push(...(await checkSubscription(agent, pool, subscribed)));
    else checks.push(needsRuntime("credential"));
  }
  for (const { model, path } of routes.filter(({ mode }) => mode === "byok")) {
    if (problems.some((problem) => problem.path === path)) continue;
    const check = await checkEndpoint(agent, parseRef(model));
    // A provider's models mostly share one endpoint, and the config check may have named its fault.
    const isNew = !checks.some(({ message }) => check.message.startsWith(message));
    if (isNew) checks.push(check);
  }
  checks.push(
    ...(await findDifferences(
      agent,
      routes.map(({ model }) => model),
    )),
    ...(await checkWrites(agent, pool)),
  );
  if (options.probe) {
    checks.push(started ? await probe(agent, pool, routes) : needsRuntime("probe"));
  }
  return checks;
}

function needsRuntime(name: string): Finding {
  return { name, status: "skip", message: "Needs a runtime that starts." };
}

function checkConfig(routes: ConfigRoute[], problems: ConfigProblem[]): Finding[] {
  const name = "config";
  if (problems.length > 0) return problems.map(problemFinding);
  if (routes.length === 0) {
    const message = "No model of this agent is routed to copilot.";
    return [{ name, status: "fail", message, fix: "Run `openclaw copilot setup`." }];
  }
  const models = new Set(routes.map(({ model }) => model));
  return [{ name, status: "ok", message: `Routed to copilot: ${[...models].join(", ")}.` }];
}

async function checkRuntime(
  { agentId, agentDir }: Agent,
  pool: CopilotClientPool,
): Promise<Finding[]> {
  try {
    const location = { agentId, agentDir };
    const info = await pool.startRuntime({ ...location, model: PLACEHOLDER_MODEL });
    const { copilotHome } = await resolveCopilotAuth(location);
    const started = `Version ${info.version} (protocol ${info.protocolVersion}) starts from ${info.path}`;
    return [
      { name: "home", status: "ok", message: `${copilotHome} is writable.` },
      { name: "runtime", status: "ok", message: started },
    ];
  } catch (error) {
    const fault = failed("runtime", error);
    if (fault.code !== "COPILOT_STORAGE_FAILED") return [fault];
    return [
      { ...fault, name: "home" },
      { name: "runtime", status: "skip", message: "Needs a writable home." },
    ];
  }
}

/** Loads what a turn would, which shows each call that this OpenClaw lacks. */
async function checkHost(): Promise<Finding[]> {
  try {
    await Promise.all([
      import("../attempt/run.js"),
      import("../compaction.js"),
      import("../completion.js"),
      import("../finalization.js"),
    ]);
  } catch (error) {
    return [failed("host", error)];
  }
  const losses = await Promise.all(Object.values(OPTIONAL).map((feature) => feature.loss()));
  return losses.flatMap((message) => (message ? { name: "host", status: "warn", message } : []));
}

async function checkWrites(
  { agentId, agentDir }: Agent,
  pool: CopilotClientPool,
): Promise<Finding[]> {
  const count = await pool.countUnwritten({ agentId, agentDir });
  if (count === 0) return [];
  const message = `Messages that OpenClaw's transcript has not taken yet: ${count}.`;
  const fix =
    "Each chat's next turn on copilot writes its own. If they stay, `openclaw logs` says why.";
  return [{ name: "writes", status: "warn", message, fix }];
}
