// Pure decisions: nothing here is looked up or dialled.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { isBlockedHostnameOrIp } from "openclaw/plugin-sdk/ssrf-runtime";
import { expect, test } from "vitest";
import { resolveCopilotProvider } from "@openclaw/copilot";

// IANA's special-purpose ranges, both those that the host blocks and those that it lets pass.
const IPV4_RANGES =
  `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 100.100.100.200/32 127.0.0.0/8 169.254.0.0/16
  172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.31.196.0/24 192.52.193.0/24 192.88.99.0/24 192.168.0.0/16
  192.175.48.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/4 240.0.0.0/4`.split(
    /\s+/,
  );
const IPV6_RANGES =
  `::/96 ::ffff:0:0/96 ::ffff:0:0:0/96 64:ff9b::/96 64:ff9b:1::/48 100::/64 2001::/23
  2001::/32 2001:2::/48 2001:3::/32 2001:4:112::/48 2001:10::/28 2001:20::/28 2001:30::/28 2001:db8::/32
  2002::/16 2620:4f:8000::/48 3fff::/20 5f00::/16 fc00::/7 fe80::/10 fec0::/10 ff00::/8`.split(
    /\s+/,
  );

const IPV4 = { bits: 32n, width: 8n, radix: 10, separator: ".", ranges: IPV4_RANGES };
const IPV6 = { bits: 128n, width: 16n, radix: 16, separator: ":", ranges: IPV6_RANGES };

function toNumber(text, { bits, width, radix, separator }) {
  const [head, tail = []] = text.split("::").map((side) => side.split(separator).filter(Boolean));
  const zeros = Array(Number(bits / width) - head.length - tail.length).fill("0");
  const parts = [...head, ...zeros, ...tail].map((part) => BigInt(parseInt(part, radix)));
  return parts.reduce((number, part) => (number << width) | part);
}

function toHost(number, family) {
  const { bits, width, radix, separator } = family;
  const parts = [];
  for (let shift = bits - width; shift >= 0n; shift -= width) {
    parts.push(BigInt.asUintN(Number(width), number >> shift).toString(radix));
  }
  return family === IPV6 ? `[${parts.join(separator)}]` : parts.join(separator);
}

function spansOf(family, ranges = family.ranges) {
  return ranges.map((range) => {
    const [start, prefix] = range.split("/");
    return { first: toNumber(start, family), size: 1n << (family.bits - BigInt(prefix)) };
  });
}

const edgesOf = (family) =>
  spansOf(family).flatMap(({ first, size }) => [
    first - 1n,
    first,
    first + size - 1n,
    first + size,
  ]);

/** Mapped, compatible, translated, NAT64, ISATAP, 6to4 and Teredo. */
function transitionFormsOf(ipv4) {
  const inner = BigInt.asUintN(32, ipv4);
  const prefixes = ["::ffff:0:0", "::", "::ffff:0:0:0", "64:ff9b::", "2606:4700::200:5efe:0:0"];
  return [
    ...prefixes.map((prefix) => toNumber(prefix, IPV6) | inner),
    toNumber("2002::1", IPV6) | (inner << 80n),
    toNumber("2001::", IPV6) | (inner ^ 0xffff_ffffn),
  ];
}

const seeded = (seed) => BigInt(`0x${createHash("sha256").update(seed).digest("hex")}`);

const isAllowed = (baseUrl) =>
  resolveCopilotProvider({ model: { provider: "mine", id: "m1", baseUrl } }).then(
    () => true,
    (error) => {
      expect(error.code).toMatch(/^COPILOT_(ENDPOINT_REFUSED|MODEL_UNSUPPORTED)$/);
      return false;
    },
  );

async function disagreementsOver(hosts) {
  const urls = hosts.map((host) => `https://${host}/v1`);
  const ours = await Promise.all(urls.map(isAllowed));
  expect(new Set(ours).size).toBe(2);
  return urls.filter((url, index) => ours[index] === isBlockedHostnameOrIp(new URL(url).hostname));
}

test("our table agrees with OpenClaw's on both sides of every range edge", async () => {
  const ipv6 = [...edgesOf(IPV6), ...edgesOf(IPV4).flatMap(transitionFormsOf)];
  const hosts = [
    ...edgesOf(IPV4).map((number) => toHost(number, IPV4)),
    ...ipv6.map((number) => toHost(number, IPV6)),
  ];
  expect(await disagreementsOver(hosts)).toEqual([]);
});

test("our table agrees with OpenClaw's on seeded random addresses, in each range and anywhere", async () => {
  const sample = (family, everything) =>
    spansOf(family, [...family.ranges, ...Array(20).fill(everything)]).flatMap(
      ({ first, size }, span) =>
        Array.from({ length: 100 }, (_, n) =>
          toHost(first + (seeded(`${span} ${n}`) % size), family),
        ),
    );
  const hosts = [...sample(IPV4, "0.0.0.0/0"), ...sample(IPV6, "::/0")];
  expect(await disagreementsOver(hosts)).toEqual([]);
});

test("our rules agree with OpenClaw's on names and legacy literals", async () => {
  const names =
    `localhost localhost.localdomain a.localhost box.local a.internal metadata.google.internal
    local internal localhost.example.com notlocal.example 2130706433 0x7f.1 0177.0.0.1 1.1
    a..b a..b.c.d 7.0xzz 0xzz.example`.split(/\s+/);
  const hosts = names.flatMap((name) => [name, name.toUpperCase(), `${name}.`]);
  expect(await disagreementsOver(hosts)).toEqual([]);
});

// A JSON list of { url, allowed, pluginRefuses? }.
const verdictFile = process.env.ENDPOINT_VERDICTS;

test.runIf(verdictFile)(
  "every verdict in the file named by ENDPOINT_VERDICTS is ours",
  async () => {
    const verdicts = JSON.parse(await readFile(verdictFile, "utf8"));
    const ours = await Promise.all(verdicts.map(({ url }) => isAllowed(url)));
    const differs = ({ allowed, pluginRefuses }, index) =>
      ours[index] !== (allowed && !pluginRefuses);
    expect(verdicts.filter(differs)).toEqual([]);
  },
);
