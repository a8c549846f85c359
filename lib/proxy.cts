import type * as Api from "../index.js";
import { native } from "./native.cjs";
import { serveNetwork } from "./network.cjs";
import { decode, decodeThrown, encode, machine } from "./wire.cjs";

export async function createCopilotByokProxy(
  provider: Api.CopilotProvider,
  options: Api.NetworkOptions = {},
): Promise<Api.CopilotByokProxy> {
  const callback = serveNetwork(options);
  const opening = encode({ provider, machine: machine(options.env) });
  const proxy = decodeThrown(
    () => new (native().NativeProxy)(encode({ logLevel: options.logLevel }), callback),
  );
  // The timer is never due. It keeps the proxy from the garbage collector while the caller holds only its config.
  const keeper = setInterval(() => proxy, 2 ** 31 - 1).unref();
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= proxy.close().then(() => clearInterval(keeper)));
  try {
    return { provider: decode(await proxy.open(opening)), close, [Symbol.asyncDispose]: close };
  } catch (error) {
    await close();
    throw error;
  }
}
