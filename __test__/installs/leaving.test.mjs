// From `setup` to `plugins uninstall`, on an OpenClaw of its own.
import { globSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { defaultModel, provider, route } from "../rig/config.mjs";
import { startGateway } from "../rig/gateway.mjs";
import { GITHUB_MODEL, GITHUB_TOKEN, startGitHub } from "../rig/github.mjs";
import { stdioServer } from "../rig/mcp-server.mjs";
import { startModel } from "../rig/model.mjs";
import { createOpenClaw } from "../rig/openclaw.mjs";
import { descendants, isAlive } from "../rig/processes.mjs";
import { forThisTest } from "../rig/proxy.mjs";
import { copilot } from "../host/commands-install.mjs";
import { callTool, converse } from "../host/support.mjs";

const NAMED = `github-copilot/${GITHUB_MODEL}`;

/** A plugin whose manifest brings an MCP server. */
async function writeMcpPlugin(dir, log) {
  const manifest = {
    id: "jotter",
    configSchema: { type: "object" },
    mcpServers: { jot: stdioServer(log) },
  };
  const files = {
    "openclaw.plugin.json": JSON.stringify(manifest),
    "package.json": JSON.stringify({
      name: "jotter",
      type: "module",
      openclaw: { extensions: ["./index.mjs"] },
    }),
    "index.mjs": 'export default { id: "jotter", register() {} };',
  };
  await mkdir(dir);
  for (const [name, text] of Object.entries(files)) await writeFile(join(dir, name), text);
  return { plugins: { load: { paths: [dir] }, entries: { jotter: { enabled: true } } } };
}

test("after setup --undo --purge and an uninstall, old and new chats answer, and nothing of ours is left", async () => {
  const model = await forThisTest(startModel());
  const github = await forThisTest(startGitHub(model));
  const openclaw = await createOpenClaw({ env: { ...github.env, GH_TOKEN: GITHUB_TOKEN } });
  onTestFinished(() => openclaw.remove());
  const log = join(openclaw.root, "mcp.log");
  await openclaw.configure(
    await writeMcpPlugin(join(openclaw.root, "jotter"), log),
    provider("mine", model, { request: {} }),
    route(NAMED),
    defaultModel("mine/m1"),
  );
  await openclaw.linkCopilot();
  const run = async (line) => (await copilot(openclaw, `${line} --json`)).json;

  const local = await run("setup mine/m1 --keep-default --yes");
  expect(local.changes.map(({ path }) => path.at(-1))).toContain("allowPrivateNetwork");
  expect(await run("setup --token-profile --yes")).toMatchObject({ written: true, checks: [] });

  const gateway = await startGateway(openclaw);
  onTestFinished(() => gateway.stop());
  const chats = [
    await gateway.openChat(),
    await gateway.openChat({ model: "mine/m1" }),
    await gateway.openChat({ model: "github-copilot/auto" }),
  ];
  for (const chat of chats) await converse({ model }, chat, "The code is 4711.");
  await converse({ model }, chats[1], "Jot it down", [callTool("jot__add"), "Done."]);
  expect(await readFile(log, "utf8")).toBe("add\n");

  // OpenClaw calls GitHub itself for this. With the profile it has a token, and gets as far as looking up
  // GitHub's name, which the rig refuses.
  const aside = await gateway.openChat({ model: NAMED });
  await converse({ model }, aside, "Hello");
  const answered = gateway.client.waitFor("chat.side_result");
  await aside.send("/btw what time is it?");
  expect((await answered).text).toContain("Connection error");

  const job = await gateway.client.request("cron.add", {
    name: "Yearly",
    enabled: false,
    schedule: { kind: "cron", expr: "0 0 1 1 *" },
    sessionTarget: "isolated",
    wakeMode: "now",
    payload: { kind: "agentTurn", message: "Hello", model: "github-copilot/auto" },
  });

  expect((await run("setup --undo mine/m1 --purge --yes")).error.message).toContain(
    "The gateway is using these files",
  );
  const children = await descendants(gateway.pid);
  expect(children.map(({ command }) => command).join()).toContain("mcp-server.mjs");
  await gateway.stop();
  for (const { pid, command } of children) expect(await isAlive(pid), command).toBe(false);

  expect((await run("setup --undo --yes")).error.message).toMatch(
    /github-copilot\/auto, which needs the copilot runtime\. Name another/,
  );
  expect(await run("setup --undo mine/m1 --purge --yes")).toMatchObject({
    ok: true,
    written: true,
    warnings: [expect.stringContaining(job.id)],
  });
  await openclaw.run(["plugins", "uninstall", "copilot", "--force"]);

  await gateway.start();
  for (const chat of chats) {
    expect(
      (await converse({ model }, chat, "What is the code?", ["Noted."], "openclaw")).text,
    ).toContain("4711");
  }
  await converse({ model }, await gateway.openChat(), "Hello", ["Hi."], "openclaw");
  const files = globSync(["**", ".*/**"], { cwd: openclaw.home });
  expect(files).toContain(".openclaw/openclaw.json");
  expect(files.filter((file) => /copilot/i.test(file))).toEqual([]);
});
