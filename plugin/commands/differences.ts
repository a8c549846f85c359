// What in the user's config would work otherwise on this runtime than on the built-in one.
import { isSubscription } from "../credentials.js";
import { OPTIONAL } from "../openclaw/optional.js";
import { parseRef } from "../routing.js";
import type { Agent } from "./agent.js";
import { formatPath, readSetting } from "./config-changes.js";
import type { Finding } from "./report.js";
import { findHostToken } from "./token-profile.js";

/** These are read by the host or by us, and are no fields of a request. */
const TAKEN_PARAMS = ["thinking", "fastMode", "fast_mode"];

const IGNORED = [
  [
    "agents.defaults.contextPruning.mode",
    "Old tool results are not pruned on the copilot runtime. They stay, and cached, until a compaction.",
  ],
  [
    "agents.defaults.compaction.provider",
    "The chat's own model writes its summaries on the copilot runtime.",
  ],
];

/** `models` are those that are routed to copilot, as `provider/model`. */
export async function findDifferences(agent: Agent, models: string[]): Promise<Finding[]> {
  const subscribed = models.filter((model) => isSubscription(parseRef(model).provider));
  return [
    ...untakenParams(agent, subscribed),
    ...thinkingOnAuto(agent, subscribed),
    ...ignoredSettings(agent),
    ...ollamaWithoutPlugin(agent, models),
    ...(await closedMcp(agent)),
    ...(subscribed.length > 0 ? await hostWithoutToken(agent) : []),
  ];
}

function ignoredSettings({ config }: Agent): Finding[] {
  return IGNORED.filter(
    ([path]) => ![undefined, "off"].includes(readSetting(config, path.split(".")) as string),
  ).map(([path, message]) => ({ name: "setting", status: "warn", path, message }));
}

function ollamaWithoutPlugin(
  { config: { models, plugins = {} } }: Agent,
  routed: string[],
): Finding[] {
  const isOff =
    plugins.entries?.ollama?.enabled === false ||
    plugins.deny?.includes("ollama") ||
    (plugins.allow?.length && !plugins.allow.includes("ollama"));
  const model = routed.find((ref) => models?.providers?.[parseRef(ref).provider]?.api === "ollama");
  if (!isOff || !model) return [];
  const message = `Of its params, ${model} gets only num_ctx, since OpenClaw's ollama plugin is off.`;
  return [{ name: "params", status: "warn", path: "plugins", message, fix: "Enable that plugin." }];
}

async function closedMcp({ config }: Agent): Promise<Finding[]> {
  const servers = Object.entries(config.mcp?.servers ?? {}).filter(
    ([, { enabled }]) => enabled !== false,
  );
  if (servers.length === 0 || (await OPTIONAL.configuredMcp.load())) return [];
  return servers.map(([server]) => ({
    name: "mcp",
    status: "warn",
    message: `The MCP server "${server}" has no tools on the copilot runtime, unless a plugin connects it per sender.`,
    fix: "Use a model on OpenClaw's built-in runtime where you need it.",
  }));
}

async function hostWithoutToken(agent: Agent): Promise<Finding[]> {
  // The check of the credential reports a fault of it.
  const { variable } = await findHostToken(agent).catch(() => ({ variable: undefined }));
  if (!variable) return [];
  const message = `/btw and other plugins' completions do not read ${variable}.`;
  return [
    {
      name: "btw",
      status: "warn",
      message,
      fix: "Run `openclaw copilot setup --keep-default --token-profile`.",
    },
  ];
}

function thinkingOnAuto({ agentId, config }: Agent, models: string[]): Finding[] {
  const auto = models.find((model) => ["auto", "*"].includes(parseRef(model).id));
  const paths = scopesOf(agentId).flatMap((scope) => [
    [...scope, "thinkingDefault"],
    [...scope, "models", auto ?? "", "params", "thinking"],
  ]);
  const path = auto && paths.findLast((each) => readSetting(config, each) !== undefined);
  if (!path) return [];
  const message = "With github-copilot/auto, GitHub chooses the think level along with the model.";
  return [
    {
      name: "thinking",
      status: "warn",
      path: formatPath(path),
      message,
      fix: "Name a model to set it.",
    },
  ];
}

function scopesOf(agentId: string): string[][] {
  return [
    ["agents", "defaults"],
    ["agents", "entries", agentId],
  ];
}

function untakenParams({ agentId, config }: Agent, models: string[]): Finding[] {
  if (models.length === 0) return [];
  const places = scopesOf(agentId).flatMap((scope) => [
    scope,
    ...models.map((model) => [...scope, "models", model]),
  ]);
  return places.flatMap((place): Finding[] => {
    const path = [...place, "params"];
    const names = Object.keys(readSetting(config, path) ?? {}).filter(
      (name) => !TAKEN_PARAMS.includes(name),
    );
    if (names.length === 0) return [];
    return [
      {
        name: "params",
        status: "warn",
        path: formatPath(path),
        message: `A subscription model on the copilot runtime cannot take ${names.join(", ")}.`,
        fix: "Where you need them, use your own endpoint or OpenClaw's built-in runtime.",
      },
    ];
  });
}
