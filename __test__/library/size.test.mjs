// Very large inputs, each in a bare Node process, so that its peak memory is its own.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { callsTo } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";
import { PACKAGE } from "../rig/package.mjs";

const program = (request, fields) => `
  require(${JSON.stringify(PACKAGE)}).createCopilotClientPool().then(async (pool) => {
    const { text } = await pool.runTurn({ ...${JSON.stringify(request)}, prompt: "Go", ...${fields} });
    const status = require("node:fs").readFileSync("/proc/" + (await pool.stats()).runtimes[0].pid + "/status", "utf8");
    const megabytes = (kilobytes) => Math.round(kilobytes / 1024);
    console.log(JSON.stringify({ text, nodeMb: megabytes(process.resourceUsage().maxRSS), runtimeMb: megabytes(/VmHWM:\\s*(\\d+)/.exec(status)[1]) }));
  });`;

// An uncompressed 2,600 by 2,600 PNG.
const IMAGE = `(() => {
  const { crc32, deflateSync } = require("node:zlib");
  const number = (value) => Buffer.from(Uint32Array.of(value).buffer).reverse();
  const chunk = (type, data) => ((body) => [number(data.length), body, number(crc32(body))])(Buffer.concat([Buffer.from(type), data]));
  const header = Buffer.concat([number(2600), number(2600), Buffer.of(8, 2, 0, 0, 0)]);
  const pixels = deflateSync(Buffer.alloc(2600 * 7801), { level: 0 });
  return Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), ...chunk("IHDR", header), ...chunk("IDAT", pixels), ...chunk("IEND", Buffer.alloc(0))]).toString("base64");
})()`;
const HISTORY = `Array.from({ length: 5000 }, (_, n) => ({ role: n % 2 ? "assistant" : "user", id: "m" + n, text: "word ".repeat(400) + n }))`;

// The measured peaks are about 110, 350 and 125 MB.
test.runIf(process.platform === "linux").for([
  [
    "a 10 MB tool result",
    180,
    `{ tools: [{ name: "dump", execute: () => "word ".repeat(2 ** 21) + "END" }] }`,
    [callsTo("dump")],
    "word END",
  ],
  [
    "a 20 MB image",
    400,
    `{ images: [{ mimeType: "image/png", data: ${IMAGE} }] }`,
    [],
    "data:image/",
  ],
  [
    "a 5,000-message history",
    180,
    `{ infiniteSessionConfig: { enabled: false }, transcript: { read: () => ${HISTORY}, append() {}, cursor: () => "end", isCurrent: () => true } }`,
    [],
    "word 4999",
  ],
])(
  "%s takes Node under %i MB",
  { timeout: 90_000 },
  async ([, limitMb, fields, replies, arrives], { annotate }) => {
    const { model, request } = await startLibrary();
    model.enqueue(...replies, "Done.");
    const { stdout } = await promisify(execFile)(process.execPath, [
      "--input-type=commonjs",
      "-e",
      program(request, fields),
    ]);
    await annotate(stdout);
    const { text, nodeMb } = JSON.parse(stdout);
    expect([text, model.requests.at(-1).raw.includes(arrives)]).toEqual(["Done.", true]);
    expect(nodeMb).toBeLessThan(limitMb);
  },
);
