import { readdirSync, statSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BYOK_KEY } from "../rig/config.mjs";
import { byokModel, callsTo, filesHolding, notingTool } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";
import { CHECKOUT, RUNTIME_PACKAGE } from "../rig/package.mjs";
import { isAlive } from "../rig/processes.mjs";
import { installRuntimeTap } from "../rig/runtime-tap.mjs";
import { scratchDir } from "../rig/scratch.mjs";
import { gate, until } from "../rig/wait.mjs";

test("ten turns use one process and one upstream connection, never resume, and keep secrets from the child", async () => {
  const tap = await installRuntimeTap();
  const env = { ...process.env, PROVIDER_KEY: BYOK_KEY, GH_TOKEN: "gho_unrelated" };
  const { model, turn, home } = await startLibrary({ installDir: tap.installDir, env });
  model.respondWith("Yes.");
  for (let n = 0; n < 10; n++)
    await turn(`Turn ${n}`, {
      model: byokModel(model, { headers: { "x-tenant-secret": "hush-hush-hush" } }),
    });
  expect([tap.launches().length, model.connections.total]).toEqual([1, 1]);
  expect(tap.sent().map(({ method }) => method)).toEqual([
    "connect",
    "session.create",
    "session.options.update",
    ...Array(10).fill("session.send"),
  ]);
  expect(JSON.stringify([tap.launches(), tap.sent()])).not.toMatch(
    new RegExp(`${BYOK_KEY}|gho_unrelated|hush-hush`),
  );
  expect(filesHolding(home, BYOK_KEY)).toEqual([]);
  expect(model.requests[9].headers).toMatchObject({
    authorization: `Bearer ${BYOK_KEY}`,
    "x-tenant-secret": "hush-hush-hush",
  });
});

test("a session's proxy token is useless between turns", async () => {
  const tap = await installRuntimeTap();
  const { model, turn } = await startLibrary({ installDir: tap.installDir });
  model.respondWith("Yes.");
  const knock = async () => {
    const { baseUrl, apiKey, bearerToken, headers } = tap
      .sent()
      .find(({ method }) => method === "session.create").params.provider;
    const response = await fetch(`${baseUrl}/chat/completions`, {
      method: "POST",
      body: '{"messages":[]}',
      headers: { ...headers, authorization: `Bearer ${bearerToken ?? apiKey}` },
    });
    return String(response.ok);
  };
  model.enqueue(callsTo("knock"));
  const { messages } = await turn("Go", { tools: [notingTool("knock", knock)] });
  expect([messages[1].text, await knock()]).toEqual(["true", "false"]);
});

test("turns on one session queue, and turns on different ones overlap in one process", async () => {
  const { model, turn, pool } = await startLibrary();
  const release = gate();
  model.respondWith({ text: "Done.", after: release });
  const running = [
    turn("A1", { sessionId: "a" }),
    turn("A2", { sessionId: "a" }),
    turn("B1", { sessionId: "b" }),
  ];
  await until(() => model.requests.length === 2);
  expect(await pool.stats()).toMatchObject({
    activeTurns: 3,
    attachedSessions: 2,
    runtimes: [{ authMode: "byok" }],
  });
  release.open();
  await Promise.all(running);
  expect(model.requests[2].text).toMatch(/A1.*Done.*A2/s);
  expect(model.requests[2].text).not.toContain("B1");
  expect(await pool.stats()).toMatchObject({
    activeTurns: 0,
    recentTurns: [{ model: "scripted/m1" }, {}, { session: "attached" }],
  });
});

test("an idle runtime is stopped, and its conversation resumes in the next", async () => {
  const { model, turn, runtimePid, pool } = await startLibrary({ idleTtlMs: 300 });
  model.respondWith("Yes.");
  await turn("One");
  const pid = await runtimePid();
  await until(async () => !(await isAlive(pid)));
  expect(await pool.stats()).toMatchObject({ runtimes: [], attachedSessions: 0 });
  expect((await turn("Two")).session).toBe("resumed");
});

test("sessions and runtimes beyond their counts are let go, oldest first", async () => {
  const { model, turn, pool } = await startLibrary({ maxSessions: 2, maxRuntimes: 1 });
  model.respondWith("Yes.");
  for (const sessionId of ["a", "b", "c"]) await turn("Hello", { sessionId });
  expect([
    (await turn("Again", { sessionId: "c" })).session,
    (await turn("Again", { sessionId: "a" })).session,
  ]).toEqual(["attached", "resumed"]);
  await turn("Hello", { agentId: "other" });
  await until(
    async () => (await pool.stats()).runtimes.map(({ agentId }) => agentId).join() === "other",
  );
});

test.runIf(process.platform === "linux")(
  "500 short sessions leave the runtime's descriptors and threads level",
  { timeout: 180_000 },
  async () => {
    const { model, turn, runtimePid, pool } = await startLibrary({ maxSessions: 8 });
    model.respondWith("Yes.");
    const held = [];
    for (let n = 1; n <= 500; n++) {
      await turn("Hello", { sessionId: `chat ${n}` });
      if (n % 250 === 0) {
        const pid = await runtimePid();
        held.push(readdirSync(`/proc/${pid}/fd`).length + readdirSync(`/proc/${pid}/task`).length);
      }
    }
    expect(held[1]).toBeLessThan(held[0] + 25);
    expect((await pool.stats()).runtimes).toHaveLength(1);
  },
);

test("disposal ends running and queued turns, keeps what they said, and leaves no process", async () => {
  const library = await startLibrary();
  const streaming = gate();
  library.model.enqueue({ text: "Half", end: "stall" }, "Back.");
  const turns = [
    library.turn("One", { onEvent: ({ type }) => void (type === "text" && streaming.open()) }),
    library.turn("Two"),
  ];
  const codes = Promise.all(turns.map((turn) => turn.catch(({ code }) => code)));
  await streaming;
  const pid = await library.runtimePid();
  await library.restart();
  expect([await codes, await isAlive(pid)]).toEqual([
    ["COPILOT_DISPOSED", "COPILOT_DISPOSED"],
    false,
  ]);
  await library.turn("Three");
  expect(library.model.requests[1].text).toMatch(/One.*Half.*Three/s);
});

test("each data-residency tenant gets its own process, which is told the tenant and given the token by name", async () => {
  const tap = await installRuntimeTap({ offline: true });
  const { pool, home } = await startLibrary({ installDir: tap.installDir });
  const request = {
    copilotHome: join(home, "new"),
    model: "auto",
    resolvedApiKey: "gho_tenant",
    authProfileId: "github-copilot:work",
  };
  for (const githubDomain of ["acme.ghe.com", "acme.ghe.com", "other.ghe.com"])
    await pool.startRuntime({ ...request, githubDomain });
  await pool.startRuntime({ ...request, auth: { useLoggedInUser: true } });
  expect(
    tap
      .launches()
      .map(({ args, env }) => [
        env.COPILOT_GH_HOST,
        env.COPILOT_SDK_AUTH_TOKEN,
        args.includes("--no-auto-login"),
      ]),
  ).toEqual([
    ["acme.ghe.com", "gho_tenant", true],
    ["other.ghe.com", "gho_tenant", true],
    [undefined, undefined, false],
  ]);
  expect(statSync(request.copilotHome).mode & 0o777).toBe(0o700);
});

test("a runtime of another version is skipped and named, and one in the fallback folder is found", async () => {
  const { installDir } = await installRuntimeTap({ version: "1.0.33" });
  const userHome = await scratchDir("user");
  const { model, turn } = await startLibrary({
    installDir,
    env: { ...process.env, OPENCLAW_HOME: userHome },
  });
  await expect(turn("Go")).rejects.toMatchObject({
    code: "COPILOT_SDK_MISSING",
    message: expect.stringMatching(/version 1\.0\.33.*openclaw plugins install @openclaw\/copilot/),
  });
  const fallback = join(userHome, ".openclaw/npm-runtime/copilot", RUNTIME_PACKAGE);
  await mkdir(dirname(fallback), { recursive: true });
  await symlink(join(CHECKOUT, RUNTIME_PACKAGE), fallback);
  model.enqueue("Found.");
  expect((await turn("Go")).text).toBe("Found.");
});
