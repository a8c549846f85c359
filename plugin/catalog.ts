// The subscription's models for OpenClaw's picker, which otherwise needs an auth profile.
import { inspectConfig, resolveCopilotAuth } from "../lib/index.cjs";
import type { CopilotModelInfo, Credentials } from "../lib/index.cjs";
import type { LazyPool } from "./pool.js";
import type { HarnessParams, HarnessResult } from "./types.js";

type Scope = HarnessParams<"loadModelCatalog">;
type Row = HarnessResult<"loadModelCatalog">[number];

/** One account's answer, failures included: the host may ask twice in a turn. */
interface Listing {
  account: string;
  accountType: string;
  expiresAt: number;
  models: Promise<CopilotModelInfo[]>;
  confirmedIds?: Set<string>;
}

const LISTING_TTL_MS = 300_000;
const FAILURE_TTL_MS = 15_000;
const LISTING_TIMEOUT_MS = 30_000;
const AUTO: CopilotModelInfo = { id: "auto", name: "Auto", vision: true, reasoningEfforts: [] };

export class ModelCatalog {
  readonly #pool: LazyPool;
  readonly #listingsByAgentDir = new Map<string, Listing>();

  constructor(pool: LazyPool) {
    this.#pool = pool;
  }

  /** Never throws, because the host would fail every turn of the agent, on any model. */
  async load(scope: Scope): Promise<Row[]> {
    try {
      return await this.#routedRows(scope);
    } catch (error) {
      const { embeddedAgentLog } = await import("openclaw/plugin-sdk/agent-harness-runtime");
      embeddedAgentLog.warn(`The Copilot models could not be listed: ${String(error)}`);
      return [];
    }
  }

  /** Only models that the config routes to us: the host runs a listed model on its lister. */
  async #routedRows(scope: Scope): Promise<Row[]> {
    const { routes } = await inspectConfig(JSON.stringify(scope.config));
    const routedIds = routes
      .filter(({ mode }) => mode === "github-copilot")
      .filter(({ agentId = scope.agentId }) => agentId === scope.agentId)
      .map(({ model }) => model.slice(model.indexOf("/") + 1));
    if (routedIds.length === 0) return [];

    const { models } = await this.#listing(scope);
    return (await models)
      .filter(({ id }) => routedIds.includes(id) || routedIds.includes("*"))
      .map(toRow);
  }

  readiness(
    query: HarnessParams<"readModelCatalogReadiness">,
  ): { accountType: string } | undefined {
    const listing = this.#listingsByAgentDir.get(query.agentDir);
    const ready = query.provider === "github-copilot" && listing?.confirmedIds?.has(query.modelId);
    return ready && listing ? { accountType: listing.accountType } : undefined;
  }

  async #listing({ config, agentId, agentDir }: Scope): Promise<Listing> {
    const { resolveCredentials } = await import("./credentials.js");
    const credentials = await resolveCredentials({ config, agentId, agentDir });
    const auth = await resolveCopilotAuth(credentials);
    const version = auth.authMode === "gitHubToken" ? auth.authProfileVersion : auth.authMode;
    const account = `${auth.githubDomain}/${version}`;

    const cached = this.#listingsByAgentDir.get(agentDir);
    if (cached?.account === account && Date.now() < cached.expiresAt) return cached;
    const listing: Listing = {
      account,
      accountType: auth.authMode,
      expiresAt: Date.now() + LISTING_TTL_MS,
      models: this.#fetchModels(credentials),
    };
    listing.models.then(
      (models) => (listing.confirmedIds = new Set(models.map(({ id }) => id))),
      () => (listing.expiresAt = Date.now() + FAILURE_TTL_MS),
    );
    this.#listingsByAgentDir.set(agentDir, listing);
    return listing;
  }

  async #fetchModels(credentials: Credentials): Promise<CopilotModelInfo[]> {
    const signal = AbortSignal.timeout(LISTING_TIMEOUT_MS);
    const models = await this.#pool.borrow((pool) => pool.listModels({ ...credentials, signal }));
    return models.some(({ id }) => id === AUTO.id) ? models : [AUTO, ...models];
  }
}

function toRow({ id, name, contextWindow, vision, reasoningEfforts }: CopilotModelInfo): Row {
  return {
    provider: "github-copilot",
    id,
    name,
    nativeRuntime: "copilot",
    contextWindow,
    reasoning: reasoningEfforts.length > 0,
    input: vision ? ["text", "image"] : ["text"],
  };
}
