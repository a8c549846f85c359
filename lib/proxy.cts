import type * as Api from "../index.js";
import { native } from "./native.cjs";
import { serveNetwork } from "./network.cjs";
import { callerProcess, decode, encode, withCopilotErrors } from "./wire.cjs";

export async function createCopilotByokProxy(
  provider: Api.CopilotProvider,
  options: Api.ProxyServerOptions = {},
): Promise<Api.CopilotByokProxy> {
  const callback = serveNetwork(options);
  const opening = encode({
    provider,
    requestSettings: options.requestSettings,
    process: callerProcess(options.env),
  });
  const proxy = withCopilotErrors(() =>
    native().createCopilotByokProxy(encode({ logLevel: options.logLevel }), callback),
  );
  // The timer is never due. It keeps the proxy from the garbage collector while the caller holds only its config.
  const keeper = setInterval(() => proxy, 2 ** 31 - 1).unref();
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= proxy.close().then(() => clearInterval(keeper)));
  try {
    return { provider: await decode(proxy.open(opening)), close, [Symbol.asyncDispose]: close };
  } catch (error) {
    await close();
    throw error;
  }
}
