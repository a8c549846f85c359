// The core's pure decisions.
import type * as Api from "../index.js";
import { native } from "./native.cjs";
import { callerProcess, decode, encode, requireObject, withCopilotErrors } from "./wire.cjs";

export async function resolveCopilotAuth(
  input: Api.CopilotAuthInput = {},
): Promise<Api.CopilotAuth> {
  requireObject(input, "input");
  const { env, homeDir, ...credentials } = input;
  return decode(
    native().resolveCopilotAuth(encode({ ...credentials, process: callerProcess(env, homeDir) })),
  );
}

export async function resolveCopilotProvider(
  input: Api.CopilotProviderInput,
): Promise<Api.CopilotProvider> {
  return decode(native().resolveCopilotProvider(encode(input)));
}

export function findRouteRefusal(query: Api.RouteQuery): string | undefined {
  return withCopilotErrors(() => native().findRouteRefusal(encode(query))) ?? undefined;
}

export async function inspectConfig(json5Text: string): ReturnType<typeof Api.inspectConfig> {
  return decode(native().inspectConfig(encode(json5Text)));
}
