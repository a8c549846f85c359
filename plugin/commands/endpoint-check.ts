// Whether a BYOK model has its key and an address that a turn may dial. Nothing is sent to it.
import { resolveCopilotProvider } from "../../lib/index.cjs";
import type { ByokProvider } from "../../lib/index.cjs";
import { resolveAddresses } from "../egress.js";
import { shouldUseEnvHttpProxyForUrl } from "../openclaw/network.js";
import type { ModelRef } from "../routing.js";
import type { Agent } from "./agent.js";
import { resolveConfiguredModel } from "./configured-model.js";
import { describeFault, failed } from "./report.js";
import type { Finding } from "./report.js";

const name = "endpoint";

export async function checkEndpoint(agent: Agent, ref: ModelRef): Promise<Finding> {
  try {
    const endpoint = await resolveCopilotProvider(await resolveConfiguredModel(agent, ref));
    return await checkAddress(ref.provider, endpoint as ByokProvider);
  } catch (error) {
    return failed(name, error);
  }
}

async function checkAddress(id: string, { provider, request }: ByokProvider): Promise<Finding> {
  // The rest of the URL may hold a secret.
  const { origin, hostname } = new URL(provider.baseUrl);
  const subject = `Provider "${id}" at ${origin}`;
  if (request.proxy?.mode === "explicit-proxy" || shouldUseEnvHttpProxyForUrl(origin)) {
    return { name, status: "ok", message: `${subject} is allowed, through a proxy.` };
  }
  const path = `models.providers.${id}`;
  const allowPrivateNetwork = !!request.allowPrivateNetwork;
  const checkUrl = `Check ${path}.baseUrl, and this machine's DNS.`;
  try {
    const addresses = await resolveAddresses({ origin, hostname, allowPrivateNetwork });
    if (addresses.length > 0) return { name, status: "ok", message: `${subject} is allowed.` };
    const optIn = `If the server is your own, set ${path}.request.allowPrivateNetwork to true.`;
    const message = `${subject} has an address that OpenClaw refuses.`;
    return {
      name,
      status: "fail",
      code: "COPILOT_ENDPOINT_REFUSED",
      message,
      fix: allowPrivateNetwork ? checkUrl : optIn,
    };
  } catch (error) {
    const message = `${subject} cannot be dialled: ${describeFault(error).message}`;
    return { name, status: "fail", message, fix: checkUrl };
  }
}
