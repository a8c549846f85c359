// The JavaScript end of `src/api/callbacks.rs`.
import { AsyncResource } from "node:async_hooks";
import { describe } from "./error.cjs";
import { encode } from "./wire.cjs";

declare const served: unique symbol;

/** The one function through which the core calls `Methods`. */
export type Callback<Methods> = ((call: string) => Promise<string>) & { [served]: Methods };

/** Runs the methods in the present async context, whichever turn started the runtime. It never rejects. */
export function serve<Methods extends object>(methods: Methods): Callback<Methods> {
  const callback = AsyncResource.bind(async (call: string): Promise<string> => {
    try {
      const [name, args]: [keyof Methods, unknown[] | null] = JSON.parse(call);
      const method = methods[name] as (...args: unknown[]) => unknown;
      return encode({ Ok: (await method(...(args ?? []))) ?? null });
    } catch (thrown) {
      return encode({ Err: describe(thrown) });
    }
  });
  return callback as Callback<Methods>;
}
