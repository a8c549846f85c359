// The JavaScript end of `src/host.rs`: every call that the core makes to its caller.
import { AsyncResource } from "node:async_hooks";
import type * as Api from "../index.js";
import { describe } from "./error.cjs";
import { encode } from "./wire.cjs";

interface Calls {
  events: { events: Api.TurnEvent[] };
  runTool: { index: number; callId: string; arguments: unknown };
  cancel: object;
  ask: { question: Api.Question };
  permit: { request: Api.PermissionRequest };
  hook: { name: string; input: Record<string, unknown>; sessionId: string };
  append: { messages: Api.Message[] };
  read: { maxBytes: number };
  cursor: object;
  isCurrent: { cursor: string };
  resolveAddresses: { query: Api.AddressQuery };
  trustedRoots: object;
  log: { level: Api.LogLevel; message: string };
}

export type Handlers = { [Name in keyof Calls]?: (call: Calls[Name]) => unknown };
export type Callback = (call: string) => Promise<string>;

/** Runs the handlers in the present async context, whichever turn started the runtime. It never rejects. */
export function serve(handlers: Handlers): Callback {
  return AsyncResource.bind(async (json: string): Promise<string> => {
    try {
      const call = JSON.parse(json);
      return encode({ Ok: (await handlers[call.call as keyof Calls]?.(call)) ?? null });
    } catch (thrown) {
      return encode({ Err: describe(thrown) });
    }
  });
}
