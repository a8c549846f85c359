// What plugins add around a prompt before its other hooks run: queued context, then `agent_turn_prepare`.
import {
  embeddedAgentLog,
  getAgentHarnessHookRunner,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import { pruneMapToMaxSize } from "openclaw/plugin-sdk/collection-runtime";
import type { Run } from "../attempt/scope.js";
import type { Injection } from "../openclaw/injections.js";
import { OPTIONAL } from "../openclaw/optional.js";
import type { HostMessage } from "../types.js";

interface Additions {
  before: (string | undefined)[];
  after: (string | undefined)[];
}

const MAX_REMEMBERED_RUNS = 256;
/** The queue is emptied once, and a run's later attempts need the same context. */
const takenByRunId = new Map<string, Injection[]>();

export async function prepareTurn(run: Run, messages: HostMessage[]): Promise<Additions> {
  const queuedInjections = await injectionsOf(run);
  const hooks = getAgentHarnessHookRunner();
  const prepared = hooks?.hasHooks("agent_turn_prepare")
    ? await hooks
        .runAgentTurnPrepare(
          { prompt: run.attempt.prompt, messages, queuedInjections },
          run.hookContext,
        )
        .catch((error: unknown) =>
          embeddedAgentLog.warn(`agent_turn_prepare failed: ${String(error)}`),
        )
    : undefined;
  const texts = (placement: Injection["placement"]): string[] =>
    queuedInjections.filter((queued) => queued.placement === placement).map(({ text }) => text);
  return {
    before: [...texts("prepend_context"), prepared?.prependContext],
    after: [...texts("append_context"), prepared?.appendContext],
  };
}

async function injectionsOf({ agentId, attempt }: Run): Promise<Injection[]> {
  const { config = {}, runId, sessionKey, sessionTarget } = attempt;
  const earlier = takenByRunId.get(runId);
  if (earlier || !sessionKey) return earlier ?? [];
  const chat = { agentId, sessionKey, storePath: sessionTarget?.storePath };
  const taken = (await (await OPTIONAL.injections.load())?.takeInjections(config, chat)) ?? [];
  if (taken.length > 0) takenByRunId.set(runId, taken);
  pruneMapToMaxSize(takenByRunId, MAX_REMEMBERED_RUNS);
  return taken;
}
