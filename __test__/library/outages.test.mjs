// Trouble around the model call: its server, our own process, and calls that cross.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { BYOK_KEY } from "../rig/config.mjs";
import { byokModel, filesHolding } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";
import { PACKAGE } from "../rig/package.mjs";
import { sendReply } from "../rig/reply.mjs";
import { RecordedRequest } from "../rig/request.mjs";
import { scratchDir } from "../rig/scratch.mjs";
import { gate, until } from "../rig/wait.mjs";

async function ownServer(handle) {
  const server = createServer(async (incoming, response) =>
    handle(await RecordedRequest.read(incoming, response), response),
  );
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  return { server, port, model: byokModel({ baseUrl: `http://127.0.0.1:${port}/v1` }) };
}

function inOwnProcess(poolOptions, request, before = "") {
  const program = `const { createCopilotClientPool } = require(${JSON.stringify(PACKAGE)}); ${before}
    createCopilotClientPool(${JSON.stringify(poolOptions)})
      .then((pool) => pool.runTurn({ ...${JSON.stringify(request)}, prompt: "Go" }))
      .then(({ text }) => process.stdout.write(text));`;
  return promisify(execFile)(process.execPath, ["--input-type=commonjs", "-e", program]);
}

test("a server that is restarting is waited for", async () => {
  const { turn, pool, request } = await startLibrary();
  const { server, port, model } = await ownServer((...call) => sendReply(...call, "Back."));
  await pool.startRuntime(request);
  await once(server.close(), "close");
  const running = turn("Go", { model, callerRetries: true });
  await sleep(2000);
  server.listen(port, "127.0.0.1");
  expect((await running).text).toBe("Back.");
});

test("one dead kept-alive connection drops the others", async () => {
  const { turn } = await startLibrary();
  const [sockets, all] = [new Set(), gate()];
  let deadTries = 0;
  const { model } = await ownServer((request, response) => {
    if (sockets.has(response.socket)) return void (deadTries++, response.socket.destroy());
    if (sockets.add(response.socket).size === 12) all.open();
    return sendReply(request, response, { text: "Here.", after: all });
  });
  await Promise.all(Array.from({ length: 12 }, (_, n) => turn("Go", { model, sessionId: `${n}` })));
  expect([(await turn("Again", { model })).text, deadTries]).toEqual(["Here.", 1]);
});

test("a key that an error echoes, encoded and in two chunks, reaches no message, log or file", async () => {
  const { turn, home, logs } = await startLibrary({ logLevel: "trace" });
  const spellings = [
    BYOK_KEY,
    btoa(`Bearer ${BYOK_KEY}`),
    BYOK_KEY.replaceAll("-", "&#45;"),
    BYOK_KEY.replaceAll("-", "\\u002d"),
  ];
  const error = JSON.stringify({ error: { code: 400, message: `Bad: ${spellings.join(" ")}` } });
  for (const [status, body] of [
    [400, error],
    [200, error],
    [200, JSON.stringify({ detail: spellings.join(" ") })],
    [200, `<p>Bad: ${spellings.join(" ")}</p>`],
    [200, `data: ${error}\n\n`],
  ]) {
    const { model } = await ownServer(async (_, response) => {
      const middle = body.indexOf(BYOK_KEY) + 8;
      response.writeHead(status).write(body.slice(0, middle));
      await sleep(50);
      response.end(body.slice(middle));
    });
    const { message } = await turn("Go", { model, callerRetries: true }).catch((thrown) => thrown);
    expect(message.match(/\[redacted\]/g)).toHaveLength(spellings.length);
    for (const part of ["0123456789abcdef", spellings[1].slice(12, -4)]) {
      expect(message + logs.join()).not.toContain(part);
      expect(filesHolding(home, part)).toEqual([]);
    }
  }
});

test.for([
  ["a refusal", () => [], "COPILOT_ENDPOINT_REFUSED", "allowPrivateNetwork"],
  [
    "an unknown name",
    () => Promise.reject(new Error("getaddrinfo ENOTFOUND")),
    "COPILOT_PROVIDER_UNAVAILABLE",
    "was not resolved",
  ],
])("%s from the caller's resolver is named as that", async ([, resolveAddresses, code, words]) => {
  const { turn } = await startLibrary({ resolveAddresses });
  const error = await turn("Go", { callerRetries: true }).catch((thrown) => thrown);
  expect([error.code, error.retryable, error.message]).toEqual([
    code,
    undefined,
    expect.stringContaining(words),
  ]);
});

test("turns and resets that are called in one tick keep their order", async () => {
  const { turn, pool, request, model, home } = await startLibrary();
  model.respondWith("Noted.");
  for (let round = 0; round < 20; round++) {
    const before = turn("Before").catch(({ code }) => code);
    const reset = pool.reset(request);
    const after = turn("After");
    expect([await before, (await after).session]).toEqual(["COPILOT_ABORTED", "created"]);
    await reset;
    expect(filesHolding(home, "Before")).toEqual([]);
  }
});

test("incognito sessions are evicted like others, and their chats go on", async () => {
  const { turn, pool, model } = await startLibrary({ maxSessions: 3 });
  model.respondWith("Noted.");
  for (let n = 0; n < 10; n++) await turn(`Chat ${n}`, { incognito: true, sessionId: `${n}` });
  await until(async () => (await pool.stats()).attachedSessions <= 3);
  expect((await turn("Again", { incognito: true, sessionId: "0" })).session).toBe("rebuilt");
  expect(model.requests.at(-1).text).toContain("Chat 0");
});

test.skipIf(process.platform === "win32")("a deleted working folder is no matter", async () => {
  const { model, request } = await startLibrary();
  model.enqueue("Here.");
  const folder = JSON.stringify(await scratchDir("gone"));
  const leave = `process.chdir(${folder}); require("node:fs").rmdirSync(${folder});`;
  expect((await inOwnProcess({}, request, leave)).stdout).toBe("Here.");
});

test.skipIf(process.platform === "win32")(
  "a process that was paused past its limit takes the answer",
  async () => {
    const { model, request } = await startLibrary();
    const woken = gate();
    model.enqueue({ text: "Here.", after: woken });
    const running = inOwnProcess({ inactivityTimeoutMs: 2000 }, request);
    await until(() => model.requests.length === 1);
    running.child.kill("SIGSTOP");
    woken.open();
    await sleep(3000);
    running.child.kill("SIGCONT");
    expect((await running).stdout).toBe("Here.");
  },
);
