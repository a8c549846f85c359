// A provider's `localService`: a model server that OpenClaw starts on demand, and stops when it is idle.
import type { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry";
import type { ModelAccess } from "../lib/index.cjs";
import type { HostConfig } from "./types.js";

export type AcquireLocalService = OpenClawPluginApi["runtime"]["llm"]["acquireLocalService"];

/** Waits until the model's server is ready, and keeps it running until the result is disposed. */
export async function holdLocalService(
  acquire: AcquireLocalService | undefined,
  config: HostConfig | undefined,
  { model, resolvedApiKey: key }: ModelAccess,
  signal: AbortSignal | undefined,
): Promise<Disposable | undefined> {
  if (typeof model === "string" || !model.baseUrl) return undefined;
  if (!config?.models?.providers?.[model.provider]?.localService) return undefined;
  // The server may want the key for its health check too.
  const usesOwnHeader = model.api === "anthropic-messages" && !model.authHeader;
  const auth = usesOwnHeader ? ["x-api-key", key] : ["authorization", `Bearer ${key}`];
  const headers = { ...Object.fromEntries(key ? [auth] : []), ...model.headers };
  const lease = await acquire?.(
    { providerId: model.provider, baseUrl: model.baseUrl, headers },
    signal,
  );
  return { [Symbol.dispose]: () => lease?.release() };
}
