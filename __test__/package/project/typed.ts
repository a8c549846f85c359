// Compiled and run twice, as `.mts` and as `.cts`.
import { CopilotError, createCopilotClientPool } from "@openclaw/copilot";
import type { CopilotClientPool, CopilotErrorCode } from "@openclaw/copilot";

async function leaveScope(): Promise<CopilotClientPool> {
  await using pool = await createCopilotClientPool();
  return pool;
}

export function misuse(pool: CopilotClientPool): void {
  // @ts-expect-error A turn needs a prompt. If the types were `any`, this comment would be refused.
  pool.runTurn({ model: "auto" });
}

leaveScope()
  .then((pool) => pool.runTurn({ model: "auto", prompt: "Hello" }))
  .catch((error: unknown) => {
    if (error instanceof CopilotError) console.log(error.code satisfies CopilotErrorCode);
  });
