// Each public function at its usual size and at ten times that.
import { randomUUID } from "node:crypto";
import * as copilot from "@openclaw/copilot";
import { scratchDir } from "../../__test__/rig/scratch.mjs";
import { accessTo } from "../contenders/ours.mjs";
import { atTenTimes, repeat } from "../measure.mjs";
import { makeTools, PROMPT, prose } from "../workload.mjs";

const named = (count, entry) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => entry(at)));

export async function* measure({ upstream }) {
  const access = { ...accessTo(upstream.baseUrl), copilotHome: await scratchDir("scaling") };
  await using pool = await copilot.createCopilotClientPool();
  // With no idle session allowed, each turn resumes.
  await using detaching = await copilot.createCopilotClientPool({ maxSessions: 0 });
  const withHeaders = (count) => ({
    ...access,
    model: {
      ...access.model,
      headers: named(count, (at) => [`x-header-${at}`, prose(40, at).trim()]),
    },
  });
  async function chatOf(turns) {
    const session = { ...access, sessionId: randomUUID() };
    await repeat(turns, () => pool.runTurn({ ...session, prompt: PROMPT }));
    return session;
  }

  const cases = {
    "resolveCopilotAuth, 100 variables": (scale) => {
      const env = named(100 * scale, (at) => [`VARIABLE_${at}`, prose(60, at)]);
      return () => copilot.resolveCopilotAuth({ env });
    },
    "resolveCopilotProvider, 5 headers": (scale) =>
      copilot.resolveCopilotProvider.bind(null, withHeaders(5 * scale)),
    "findRouteRefusal, 2 owners": (scale) =>
      copilot.findRouteRefusal.bind(null, {
        provider: "mine",
        owners: Object.keys(named(2 * scale, (at) => [`plugin-${at}`])),
      }),
    "createCopilotByokProxy and close, 5 headers": async (scale) => {
      const provider = await copilot.resolveCopilotProvider(withHeaders(5 * scale));
      return async () => (await copilot.createCopilotByokProxy(provider)).close();
    },
    "convertOpenClawToolsToSdkTools, 60 tools": (scale) =>
      copilot.convertOpenClawToolsToSdkTools.bind(null, makeTools(60 * scale)),
    "convertOpenClawToolToSdkTool and a call, 15 KB result": (scale) => {
      const result = prose(15_000 * scale);
      return async () =>
        (
          await copilot.convertOpenClawToolToSdkTool({ name: "read", execute: () => result })
        ).handler({}, { sessionId: "s", toolCallId: "c" });
    },
    "inspectConfig, 50 routed providers": (scale) => {
      const providers = named(50 * scale, (at) => [
        `p${at}`,
        { baseUrl: "https://api.example.com/v1", api: "openai-completions", models: [{ id: "m" }] },
      ]);
      const models = named(50 * scale, (at) => [`p${at}/m`, { agentRuntime: { id: "copilot" } }]);
      return copilot.inspectConfig.bind(
        null,
        JSON.stringify({ models: { providers }, agents: { defaults: { models } } }, null, 2),
      );
    },
    "runTurn, 20 KB prompt": (scale) =>
      pool.runTurn.bind(null, { ...access, prompt: prose(20_000 * scale) }),
    "Resume, 20 turns": async (scale) => {
      const request = { ...access, sessionId: randomUUID(), prompt: PROMPT };
      await Promise.all(Array.from({ length: 20 * scale }, () => detaching.runTurn(request)));
      return () => detaching.runTurn(request);
    },
    "compact, 20 turns": async (scale) => pool.compact.bind(null, await chatOf(20 * scale)),
    "steer, 2 KB message": (scale) => async () => {
      const steer = () => void turn.steer({ prompt: prose(2000 * scale) });
      const turn = pool.runTurn({
        ...access,
        prompt: "ROUNDS 1",
        tools: [{ name: "tool_0", execute: steer }],
      });
      await turn;
    },
    "reset (prepare, commit, release), 20 turns": async (scale) =>
      pool.reset.bind(null, await chatOf(20 * scale)),
    "stats, 5 sessions": async (scale) => {
      const crowded = await copilot.createCopilotClientPool();
      pools.push(crowded);
      await repeat(5 * scale, () =>
        crowded.runTurn({ ...access, sessionId: randomUUID(), prompt: "SHORT" }),
      );
      return crowded.stats;
    },
  };
  const pools = [];
  yield* atTenTimes(cases);
  await Promise.all(pools.map((crowded) => crowded.dispose()));
}
