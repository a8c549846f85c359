// The walk's own OpenClaw: one tool, a short prompt and small context windows.
import { defaultModel, provider, route } from "../rig/config.mjs";
import { createOpenClaw } from "../rig/openclaw.mjs";
import { OWNER, WITNESS_CONFIG, WITNESS_ENV } from "../rig/witness.mjs";

export const WINDOWS = { m1: 40_000, m2: 32_000 };
export const HEARTBEAT_PROMPT = "This is a heartbeat.";

const models = Object.entries(WINDOWS).map(([id, contextWindow]) => ({
  id,
  name: id,
  contextWindow,
  maxTokens: 2000,
  input: ["text", "image"],
}));

const SETTINGS = {
  agents: {
    defaults: {
      compaction: { mode: "default", keepRecentTokens: 2000 },
      heartbeat: { every: "24h", target: "post", to: OWNER, prompt: HEARTBEAT_PROMPT },
      skills: [],
    },
  },
  // The memory flush needs `read` and `write`, and its plugin.
  tools: { allow: ["exec", "read", "write"], toolSearch: false, exec: { notifyOnExit: false } },
  plugins: { allow: ["copilot", "witness", "memory-core"] },
  memory: { search: { enabled: false } },
  messages: { groupChat: { visibleReplies: "automatic" } },
};

/** Each runtime has a provider of its own name. */
export async function createHost(model, runtime) {
  const openclaw = await createOpenClaw({ env: WITNESS_ENV });
  const plugin = await openclaw.stageCopilot();
  const paths = [...WITNESS_CONFIG.plugins.load.paths, plugin];
  await openclaw.configure(
    WITNESS_CONFIG,
    SETTINGS,
    { plugins: { load: { paths }, entries: { copilot: { enabled: true } } } },
    ...["copilot", "openclaw"].flatMap((id) => [
      provider(`on-${id}`, model, { models }),
      ...models.map(({ name }) => route(`on-${id}/${name}`, id)),
    ]),
    defaultModel(`on-${runtime}/m1`),
  );
  return openclaw;
}
