// The host's verdict on an endpoint's addresses. A stub answers each lookup, and nothing connects.
import dns from "node:dns/promises";
import { syncBuiltinESMExports } from "node:module";
import { expect, onTestFinished, test, vi } from "vitest";
import { resolveAddresses } from "../../dist/plugin/egress.js";

function decide(addresses, allowPrivateNetwork = false) {
  const answers = addresses.map((address) => ({ address, family: 4 }));
  const lookup = vi.spyOn(dns, "lookup").mockResolvedValue(answers);
  syncBuiltinESMExports();
  onTestFinished(() => {
    lookup.mockRestore();
    syncBuiltinESMExports();
  });
  const endpoint = { origin: "https://api.example.com", hostname: "api.example.com" };
  return resolveAddresses({ ...endpoint, allowPrivateNetwork });
}

test("a configured host that a fake-IP resolver maps into 198.18.0.0/15 is allowed", async () => {
  expect(await decide(["198.19.0.7"])).toEqual(["198.19.0.7"]);
});

test("the fake-IP allowance does not cover a private address beside it", async () => {
  expect(await decide(["198.18.0.7", "10.0.0.7"])).toEqual([]);
});

test("a private address is allowed only with the provider's opt-in", async () => {
  expect(await decide(["10.0.0.7"])).toEqual([]);
  expect(await decide(["10.0.0.7"], true)).toEqual(["10.0.0.7"]);
});
