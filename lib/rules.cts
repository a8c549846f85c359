// The core's pure decisions.
import type * as Api from "../index.js";
import { decide, native } from "./native.cjs";
import { decode, encode, machine, requireObject } from "./wire.cjs";

export async function resolveCopilotAuth(
  input: Api.CopilotAuthInput = {},
): Promise<Api.CopilotAuth> {
  requireObject(input, "input");
  const { env, homeDir, ...credentials } = input;
  return decide("resolveAuth", encode({ ...credentials, machine: machine(env, homeDir) }));
}

export async function resolveCopilotProvider(
  input: Api.CopilotProviderInput,
): Promise<Api.CopilotProvider> {
  return decide("resolveProvider", encode(input));
}

export function findRouteRefusal(query: Api.RouteQuery): string | undefined {
  return decode<string | null>(native().findRouteRefusal(encode(query))) ?? undefined;
}

export async function inspectConfig(json5Text: string): ReturnType<typeof Api.inspectConfig> {
  return decide("inspectConfig", encode(json5Text));
}
