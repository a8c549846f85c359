// `setup --undo`: takes every agent and chat off this runtime, after showing the change.
import { listAgentIds } from "openclaw/plugin-sdk/agent-scope-runtime";
import type { CopilotClientPool } from "../../lib/index.cjs";
import { isSubscription } from "../credentials.js";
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
  const changes = await planWithReplacement(agent, needsUs, request);
  const chats = agents.flatMap((each) => findPinnedChats(each, needsUs));
  const files = request.purge ? await findFiles(agents) : [];
  const report = (ok: boolean, written: boolean, text: string): Report => ({
    ok,
    data: { changes, chats: chats.map(({ sessionKey }) => sessionKey), files, written },
    blocks: [{ text }],
  });
  if (changes.length + chats.length + files.length === 0)
    return report(true, false, "Nothing uses the copilot runtime.");

  const shown: Block[] = [];
  if (chats.length > 0)
    shown.push({
      text: `Chats that move to the built-in runtime, with their history: ${chats.length}.`,
    });
  if (files.length > 0) shown.push({ table: [["To delete"], ...files.map((path) => [path])] });
  const refusal = await reviewAndWrite(changes, request, shown);
  if (refusal) return report(refusal.ok, false, refusal.text);
  for (const chat of chats) await unpin(chat, needsUs);
  if (request.purge) await purge(agents, pool, files);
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
  agent: Agent,
  needsUs: NeedsUs,
  request: UndoRequest,
): Promise<Undoing["changes"]> {
  const {
    changes,
    stranded: [first],
  } = planUndo(agent.config, needsUs);
  if (!first) return changes;
  const need = `${formatPath(first.path)} is ${first.from}, which needs the copilot runtime.`;
  const typed =
    request.model ?? (await request.askForModel(`${need} Which model takes its place?`));
  if (!typed)
    throw new Error(`${need} Name another: \`openclaw copilot setup --undo <provider>/<model>\`.`);
  const model = qualify(typed);
  if (needsUs(model)) {
    throw new Error(
      `${model} needs the copilot runtime too. Name another, or first run \`openclaw models auth login-github-copilot\`.`,
    );
  }
  return [...planUndo(agent.config, needsUs, model).changes, ...admitModel(agent, model)];
}
