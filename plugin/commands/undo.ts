// `setup --undo`: takes every agent and chat off this runtime, after showing the change.
import { listAgentIds } from "openclaw/plugin-sdk/agent-scope-runtime";
import type { CopilotClientPool } from "../../lib/index.cjs";
import { isSubscription } from "../credentials.js";
import { listJobModels } from "../openclaw/cron.js";
import { isRouted, parseRef } from "../routing.js";
import { selectAgent } from "./agent.js";
import type { Agent } from "./agent.js";
import { admitModel, formatPath } from "./config-changes.js";
import { reviewAndWrite } from "./config-review.js";
import type { ReviewOptions } from "./config-review.js";
import { qualify } from "./model-name.js";
import { findPinnedChats, unpin } from "./pinned-chats.js";
import { checkPurge, findFiles, purge } from "./purge.js";
import type { Block, Report } from "./report.js";
import { findHostToken } from "./token-profile.js";
import { planUndo } from "./undo-changes.js";
import type { NeedsUs, Undoing } from "./undo-changes.js";

export interface UndoRequest extends ReviewOptions {
  /** Takes the place of each model that needs this runtime. */
  model?: string;
  purge?: boolean;
  /** Resolves to `undefined` if nobody can be asked. */
  askForModel(question: string): Promise<string | undefined>;
}

export async function undo(
  agent: Agent,
  pool: CopilotClientPool,
  request: UndoRequest,
): Promise<Report> {
  const agents = listAgentIds(agent.config).map((id) => selectAgent(agent, id));
  const needsUs = await findNeedy(agents);
  if (request.purge) await checkPurge(agents, pool);
  const changes = await planWithReplacement(agents, needsUs, request);
  const chats = agents.flatMap((each) => findPinnedChats(each, needsUs));
  const files = request.purge ? await findFiles(agents) : [];
  const warnings = (await listJobModels())
    .filter(({ model }) => needsUs(model))
    .map(
      ({ id, model }) =>
        `The scheduled job ${id} names ${model}. Change it with \`openclaw cron edit\`.`,
    );
  const report = (ok: boolean, written: boolean, text: string): Report => ({
    ok,
    data: { changes, chats: chats.map(({ sessionKey }) => sessionKey), files, warnings, written },
    blocks: [...warnings, text].map((line) => ({ text: line })),
  });
  if (changes.length + chats.length + files.length === 0)
    return report(true, false, "No route or chat uses the copilot runtime.");

  const shown: Block[] = [];
  if (chats.length > 0)
    shown.push({
      text: `Chats that move to the built-in runtime, with their history: ${chats.length}.`,
    });
  if (files.length > 0) {
    const rows = [...files, "Each agent's stored GitHub login, if it has one"];
    shown.push({ table: [["To delete"], ...rows.map((row) => [row])] });
  }
  const refusal = await reviewAndWrite(changes, request, shown);
  if (refusal) return report(refusal.ok, false, refusal.text);
  for (const chat of chats) await unpin(chat, needsUs);
  if (request.purge) warnings.push(...(await purge(agents, pool, files)));
  return report(true, true, "Done. To remove the plugin too: `openclaw plugins uninstall copilot`");
}

/** The built-in runtime has no `auto`, and no other subscription model without a token that it reads. */
async function findNeedy(agents: Agent[]): Promise<NeedsUs> {
  const tokens = await Promise.all(
    agents.map((agent) => findHostToken(agent).catch(() => ({ hasToken: true }))),
  );
  const withoutToken = agents.filter((_, at) => !tokens[at].hasToken);
  return (model) => {
    const ref = parseRef(model.toLowerCase());
    return (
      isSubscription(ref.provider) &&
      (ref.id === "auto" || withoutToken.some((agent) => isRouted(agent, ref)))
    );
  };
}

async function planWithReplacement(
  agents: Agent[],
  needsUs: NeedsUs,
  request: UndoRequest,
): Promise<Undoing["changes"]> {
  const [{ config }] = agents;
  const {
    changes,
    stranded: [first],
  } = planUndo(config, needsUs);
  if (!first) return changes;
  const need = `${formatPath(first.path)} is ${first.from}, which needs the copilot runtime.`;
  const typed =
    request.model ?? (await request.askForModel(`${need} Which model takes its place?`));
  // A bare name could be an alias, or a model of any provider.
  if (!typed?.includes("/"))
    throw new Error(`${need} Name another: \`openclaw copilot setup --undo <provider>/<model>\`.`);
  const model = qualify(typed);
  if (needsUs(model)) {
    throw new Error(
      `${model} needs the copilot runtime too. Name another, or first run \`openclaw models auth login-github-copilot\`.`,
    );
  }
  const admissions = agents.flatMap((agent) => admitModel(agent, model));
  const byPath = new Map(admissions.map((change) => [formatPath(change.path), change]));
  return [...planUndo(config, needsUs, model).changes, ...byPath.values()];
}
