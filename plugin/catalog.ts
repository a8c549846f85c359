// The subscription's models for OpenClaw's picker, which otherwise needs an auth profile. The host
// also asks before turns, on any model, so this must be quick and must never throw.
import { resolveCopilotAuth } from "../lib/index.cjs";
import type { CopilotModelInfo, Credentials } from "../lib/index.cjs";
import type { LazyPool } from "./pool.js";
import { inspectAgent, isRouted, loadRoutingRules } from "./routing.js";
import type { RoutingRules } from "./routing.js";
import type { HarnessParams, HarnessResult } from "./types.js";

type Scope = HarnessParams<"loadModelCatalog">;
type Row = HarnessResult<"loadModelCatalog">[number];

/** What one agent's account offers. */
interface Listing {
  account: string;
  accountType: string;
  /** Empty until GitHub has answered, and after it has refused. */
  models: CopilotModelInfo[];
  staleAt: number;
  firstAnswer?: Promise<void>;
}

const LISTING_TTL_MS = 300_000;
const FAILURE_TTL_MS = 60_000;
const LISTING_TIMEOUT_MS = 10_000;

export class ModelCatalog {
  readonly #pool: LazyPool;
  readonly #rules?: () => RoutingRules;
  readonly #listingsByAgentDir = new Map<string, Listing>();

  constructor(pool: LazyPool, rules?: () => RoutingRules) {
    this.#pool = pool;
    this.#rules = rules;
  }

  /** Only models routed to us, because the host runs a model on the harness that listed it. */
  async load(scope: Scope): Promise<Row[]> {
    try {
      const routing = { ...scope, rules: this.#rules?.() ?? (await loadRoutingRules()) };
      const { routes } = await inspectAgent(routing);
      if (!routes.some(({ mode }) => mode === "github-copilot")) return [];
      const { models } = await this.#listing(scope);
      return models.map(toRow).filter((row) => isRouted(routing, row));
    } catch (error) {
      this.#listingsByAgentDir.delete(scope.agentDir);
      await warn(error);
      return [];
    }
  }

  readiness(
    query: HarnessParams<"readModelCatalogReadiness">,
  ): { accountType: string } | undefined {
    const listing = this.#listingsByAgentDir.get(query.agentDir);
    if (query.provider !== "github-copilot" || !listing) return undefined;
    const { accountType, models } = listing;
    return models.some(({ id }) => id === query.modelId) ? { accountType } : undefined;
  }

  /** Waits for an account's first listing. A stale one is returned, and refreshed in the background. */
  async #listing({ config, agentId, agentDir }: Scope): Promise<Listing> {
    const { resolveCredentials } = await import("./credentials.js");
    const credentials = await resolveCredentials({ config, agentId, agentDir });
    const auth = await resolveCopilotAuth(credentials);
    const version = auth.authMode === "gitHubToken" ? auth.authProfileVersion : auth.authMode;
    const account = `${auth.githubDomain}/${version}`;

    let listing = this.#listingsByAgentDir.get(agentDir);
    if (listing?.account !== account) {
      listing = { account, accountType: auth.authMode, models: [], staleAt: 0 };
      this.#listingsByAgentDir.set(agentDir, listing);
    }
    if (Date.now() >= listing.staleAt) {
      const answer = this.#refresh(listing, credentials);
      listing.firstAnswer ??= answer;
    }
    await listing.firstAnswer;
    return listing;
  }

  async #refresh(listing: Listing, credentials: Credentials): Promise<void> {
    listing.staleAt = Date.now() + LISTING_TTL_MS;
    const signal = AbortSignal.timeout(LISTING_TIMEOUT_MS);
    try {
      const models = await this.#pool.borrow((pool) => pool.listModels({ ...credentials, signal }));
      listing.models = withAuto(models);
    } catch (error) {
      listing.models = [];
      listing.staleAt = Date.now() + FAILURE_TTL_MS;
      await warn(error);
    }
  }
}

/** `auto` has the limits of the largest model that it may pick. A turn then reports those of its pick. */
function withAuto(listed: CopilotModelInfo[]): CopilotModelInfo[] {
  const models = listed.filter(({ id }) => id !== "auto");
  const [largest] = models.toSorted((a, b) => (b.contextWindow ?? 0) - (a.contextWindow ?? 0));
  return [{ ...largest, id: "auto", name: "Auto", vision: true, reasoningEfforts: [] }, ...models];
}

function toRow(model: CopilotModelInfo): Row {
  const { id, name, contextWindow, promptTokens, vision, reasoningEfforts } = model;
  return {
    provider: "github-copilot",
    id,
    name,
    nativeRuntime: "copilot",
    contextWindow,
    contextTokens: promptTokens,
    reasoning: reasoningEfforts.length > 0,
    compat: { supportedReasoningEfforts: reasoningEfforts },
    input: vision ? ["text", "image"] : ["text"],
  };
}

async function warn(error: unknown): Promise<void> {
  const { embeddedAgentLog } = await import("openclaw/plugin-sdk/agent-harness-runtime");
  embeddedAgentLog.warn(`The Copilot models could not be listed: ${String(error)}`);
}
