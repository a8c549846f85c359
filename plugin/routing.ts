// Whether a model runs on `copilot`. OpenClaw decides, since one setting can override another.
import type { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry";
import { inspectConfig } from "../lib/index.cjs";
import type { ConfigProblem, ConfigRoute } from "../lib/index.cjs";
import type { HostConfig } from "./types.js";

export type RoutingRules = Pick<
  OpenClawPluginApi["runtime"]["modelConfig"],
  "resolveModelRuntimePolicy"
>;

export interface RoutingScope {
  config: HostConfig;
  rules: RoutingRules;
  agentId?: string;
}

export interface ModelRef {
  provider: string;
  id: string;
}

export function parseRef(ref: string): ModelRef {
  const [provider, ...id] = ref.split("/");
  return { provider, id: id.join("/") };
}

export function isRouted(
  { config, rules, agentId }: RoutingScope,
  { provider, id }: ModelRef,
): boolean {
  const { policy } = rules.resolveModelRuntimePolicy({ config, agentId, provider, modelId: id });
  return policy?.id?.trim().toLowerCase() === "copilot";
}

/** The config's routes that are in force for the agent, and the problems of the whole config. */
export async function inspectAgent(
  scope: RoutingScope,
): Promise<{ routes: ConfigRoute[]; problems: ConfigProblem[] }> {
  const { routes, problems } = await inspectConfig(JSON.stringify(scope.config));
  const isInForce = ({ agentId, model }: ConfigRoute): boolean =>
    (agentId ?? scope.agentId) === scope.agentId && isRouted(scope, parseRef(model));
  return { routes: routes.filter(isInForce), problems };
}

/** For a harness made without the plugin API. This SDK function calls `resolveModelRuntimePolicy`. */
export async function loadRoutingRules(): Promise<RoutingRules> {
  const { resolveEffectiveAgentRuntime } = await import("openclaw/plugin-sdk/command-auth-native");
  return {
    resolveModelRuntimePolicy: ({ config: cfg = {}, agentId, provider = "", modelId = "" }) => ({
      policy: { id: resolveEffectiveAgentRuntime({ cfg, agentId, provider, modelId }) },
    }),
  };
}
