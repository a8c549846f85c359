import { createCopilotClientPool } from "../lib/index.cjs";
import type { AddressQuery, CopilotClientPool, PoolOptions } from "../lib/index.cjs";
import { publishPool } from "./published-pools.js";

/** One load's pool, created by the first turn that the load runs. */
export class LazyPool {
  readonly #options: PoolOptions;
  #opening?: Promise<CopilotClientPool>;
  #withdraw?: () => void;
  #disposed = false;

  constructor(options: PoolOptions = {}) {
    this.#options = { resolveAddresses: resolveByHostPolicy, ...options };
  }

  get(): Promise<CopilotClientPool> {
    return (this.#opening ??= this.#open().catch((error: unknown) => {
      this.#opening = undefined;
      throw error;
    }));
  }

  /** Lends a pool that ends with `work`, so that a load that runs no turns keeps no process. */
  async borrow<Result>(work: (pool: CopilotClientPool) => Promise<Result>): Promise<Result> {
    if (this.#opening) return work(await this.#opening);
    await using pool = await createCopilotClientPool(this.#options);
    return await work(pool);
  }

  async dispose(): Promise<void> {
    this.#disposed = true;
    const pool = await this.#opening?.catch(() => undefined);
    this.#withdraw?.();
    await pool?.dispose();
  }

  async #open(): Promise<CopilotClientPool> {
    const pool = await createCopilotClientPool(this.#options);
    // A call that outlives its load gets the library's own error, and starts no process.
    if (this.#disposed) await pool.dispose();
    else this.#withdraw = publishPool(pool);
    return pool;
  }
}

async function resolveByHostPolicy(query: AddressQuery): Promise<readonly string[]> {
  const { resolveAddresses } = await import("./egress.js");
  return resolveAddresses(query);
}
