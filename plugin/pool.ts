import { createCopilotClientPool } from "../lib/index.cjs";
import type { AddressQuery, CopilotClientPool, PoolOptions } from "../lib/index.cjs";
import type { AcquireLocalService } from "./local-service.js";
import { publishPool } from "./published-pools.js";

/** The pool of one load of the plugin, created by the first turn that the load runs. */
export class LazyPool {
  /** The host's, for a model whose server it starts. */
  readonly acquireLocalService?: AcquireLocalService;
  /** The configured tier of `auto`, if there is one. */
  readonly autoTiers: string[];
  readonly #options: PoolOptions;
  #opening?: Promise<CopilotClientPool>;
  #unpublish?: () => void;
  #disposed = false;

  constructor(
    { autoTier, ...options }: PoolOptions & { autoTier?: string } = {},
    acquireLocalService?: AcquireLocalService,
  ) {
    this.autoTiers = autoTier ? [autoTier.trim().toLowerCase()] : [];
    this.acquireLocalService = acquireLocalService;
    this.#options = { resolveAddresses: resolveByHostPolicy, ...options };
  }

  get(): Promise<CopilotClientPool> {
    return (this.#opening ??= this.#open().catch((error: unknown) => {
      this.#opening = undefined;
      throw error;
    }));
  }

  /** Uses the open pool, or else a temporary one, so that a load that runs no turns keeps no process. */
  async borrow<Result>(work: (pool: CopilotClientPool) => Promise<Result>): Promise<Result> {
    if (this.#opening) return work(await this.#opening);
    await using pool = await createCopilotClientPool(this.#options);
    return await work(pool);
  }

  async dispose(): Promise<void> {
    this.#disposed = true;
    const pool = await this.#opening?.catch(() => undefined);
    this.#unpublish?.();
    await pool?.dispose();
  }

  async #open(): Promise<CopilotClientPool> {
    const pool = await createCopilotClientPool(this.#options);
    // After the plugin is unloaded, a late call gets a disposed pool, which throws and starts no process.
    if (this.#disposed) await pool.dispose();
    else this.#unpublish = publishPool(pool);
    return pool;
  }
}

async function resolveByHostPolicy(query: AddressQuery): Promise<readonly string[]> {
  const { resolveAddresses } = await import("./egress.js");
  return resolveAddresses(query);
}
