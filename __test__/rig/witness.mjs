// A test's side of the test-only plugin in witness/. `useHost()` provides one as `host.witness`.
//
//   await witness.receive({ chat: "c1", sender: OWNER, text: "Hello" });   // by its chat channel
//   expect(await witness.saw("delivery")).toMatchObject([{ text: "Hi." }]);
import { join } from "node:path";
import { CHECKOUT } from "./package.mjs";
import { until } from "./wait.mjs";

export const OWNER = "olive";
export const GUEST = "gus";

export const WITNESS_ENV = { RIG_PACKAGE_JSON: join(CHECKOUT, "package.json") };

export const WITNESS_CONFIG = {
  channels: { post: { enabled: true } },
  commands: { ownerAllowFrom: [`post:${OWNER}`] },
  plugins: {
    load: { paths: [join(import.meta.dirname, "witness")] },
    entries: { witness: { enabled: true, hooks: { allowConversationAccess: true } } },
  },
};

export function witnessOn(gateway) {
  const call = (method, params) => gateway.client.request(`witness.${method}`, params);
  const saw = async (kind) => (await call("record")).filter((entry) => entry.kind === kind);
  return {
    call,
    saw,
    receive: (message) => call("receive", { sender: OWNER, ...message }),
    /** The first entry of a kind, once there is one. */
    sees: (kind) => until(async () => (await saw(kind))[0], { timeoutMs: 30_000 }),
  };
}
