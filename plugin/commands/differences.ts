// What in the user's config would work otherwise on this runtime than on the built-in one.
import { isSubscription } from "../credentials.js";
import { parseRef } from "../routing.js";
import type { Agent } from "./agent.js";
import { formatPath, readSetting } from "./config-changes.js";
import type { Finding } from "./report.js";

/** These are read by the host or by us, and are no fields of a request. */
const TAKEN_PARAMS = ["thinking", "fastMode", "fast_mode"];

/** `models` are those that are routed to copilot, as `provider/model`. */
export function findDifferences(agent: Agent, models: string[]): Finding[] {
  const subscribed = models.filter((model) => isSubscription(parseRef(model).provider));
  return [...untakenParams(agent, subscribed), ...thinkingOnAuto(agent, subscribed)];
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
