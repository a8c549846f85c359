// `status`: the agent's account and quota, and the gateway's pool.
import type { CopilotClientPool, PoolStats } from "../../lib/index.cjs";
import { resolveCredentials } from "../credentials.js";
import { inspectAgent } from "../routing.js";
import type { Agent } from "./agent.js";
import { failed } from "./report.js";
import type { Block, Finding, Report } from "./report.js";
import { describeAccount, readAccount } from "./subscription.js";
import type { Account } from "./subscription.js";

type Turn = PoolStats["recentTurns"][number];

/** Resolves to `null` if no gateway can be reached. */
export type PoolReader = () => Promise<PoolStats | null>;

export async function status(
  agent: Agent,
  pool: CopilotClientPool,
  readGatewayPool: PoolReader,
): Promise<Report> {
  const [account, stats] = await Promise.allSettled([
    readAccountInUse(agent, pool),
    readGatewayPool(),
  ]);
  const errors: Finding[] = [];
  const section = <Value>(
    name: string,
    outcome: PromiseSettledResult<Value>,
    describe: (value: Value) => Block[],
  ): { value: Value | null; blocks: Block[] } => {
    if (outcome.status === "fulfilled") {
      return { value: outcome.value, blocks: describe(outcome.value) };
    }
    const error = failed(name, outcome.reason);
    errors.push(error);
    return { value: null, blocks: [{ findings: [error] }] };
  };
  const accountSection = section("account", account, accountBlocks);
  const poolSection = section("pool", stats, poolBlocks);
  return {
    ok: errors.length === 0,
    data: {
      agentId: agent.agentId,
      account: accountSection.value,
      pool: poolSection.value,
      errors,
    },
    blocks: [
      { heading: `GitHub account of agent ${agent.agentId}` },
      ...accountSection.blocks,
      { heading: "Gateway pool" },
      ...poolSection.blocks,
    ],
  };
}

async function readAccountInUse(agent: Agent, pool: CopilotClientPool): Promise<Account | null> {
  const { routes } = await inspectAgent(agent);
  if (!routes.some(({ mode }) => mode === "github-copilot")) return null;
  return readAccount(pool, await resolveCredentials(agent));
}

function accountBlocks(account: Account | null): Block[] {
  if (!account) return [{ text: "Not used: no github-copilot model is routed to copilot." }];
  const quotas = account.quotas.map(({ name, unlimited, used, entitlement }) => [
    name,
    unlimited ? "unlimited" : `${used} of ${entitlement}`,
  ]);
  const spent = account.creditsToday
    ? [{ text: `Billed since 00:00 UTC: ${account.creditsToday.toFixed(2)} credits.` }]
    : [];
  return [{ text: describeAccount(account) }, ...spent, ...table(["Quota", "Used"], quotas)];
}

function poolBlocks(stats: PoolStats | null): Block[] {
  if (!stats) return [{ text: "No gateway can be reached." }];
  const { runtimes, attachedSessions, activeTurns, recentTurns } = stats;
  const processes = runtimes.map(({ pid, agentId, authMode, authProfileId }) => [
    String(pid),
    agentId,
    authProfileId ?? (authMode === "byok" ? "BYOK" : "logged-in user"),
  ]);
  const lastError = recentTurns.findLast(({ error }) => error)?.error;
  return [
    {
      text: `Runtimes: ${runtimes.length}. Attached sessions: ${attachedSessions}. Active turns: ${activeTurns}.`,
    },
    ...table(["PID", "Agent", "Credential"], processes),
    ...table(
      ["Ended", "Agent", "Model", "Took", "Session", "Outcome", "Credits"],
      recentTurns.map(turnRow),
    ),
    ...(lastError ? [{ text: `Last error: ${lastError.message}` }] : []),
  ];
}

function turnRow(turn: Turn): string[] {
  const { endedAt, agentId, answeredBy, credits, durationMs, session, error } = turn;
  const model =
    turn.model.endsWith("/auto") && answeredBy ? `${turn.model} (${answeredBy})` : turn.model;
  // The Swedish locale formats local time as YYYY-MM-DD HH:MM:SS.
  const ended = new Date(endedAt).toLocaleString("sv");
  const took = `${(durationMs / 1000).toFixed(2)} s`;
  return [
    ended,
    agentId,
    model,
    took,
    session ?? "-",
    error?.code ?? "ok",
    credits?.toFixed(2) ?? "-",
  ];
}

function table(header: string[], rows: string[][]): Block[] {
  return rows.length > 0 ? [{ table: [header, ...rows] }] : [];
}
