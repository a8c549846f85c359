// Where commands run, and who must allow them.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { useHost } from "../rig/host.mjs";
import { callTool, configureForTest, converse, runEmbedded } from "./support.mjs";

const host = useHost();

const inWorkspace = (name) => join(host.openclaw.workspace, name);
const exec = (command) => ({ toolCalls: [{ name: "exec", args: { command } }] });
const sandboxed = (sandbox) => ({ agents: { defaults: { sandbox } } });

test("a sandboxed turn runs its tools in the sandbox's folder, under its tool policy", async () => {
  const sandbox = { mode: "all", backend: "witness", workspaceAccess: "none" };
  await configureForTest(host, sandboxed(sandbox), sandboxed(null));
  const write = { toolCalls: [{ name: "write", args: { path: "boxed.txt", content: "Boxed" } }] };
  const replies = [exec('echo "$SANDBOX:$PWD"'), write, callTool("stamp"), "Done."];

  const request = await converse(host, await host.gateway.openChat(), "Go", replies);

  const [backend, dir] = request.toolResults[0].trim().split(":");
  expect(backend).toBe("witness");
  expect(dir).toContain(join(host.openclaw.stateDir, "sandboxes"));
  expect(await readFile(join(dir, "boxed.txt"), "utf8")).toBe("Boxed");
  expect(existsSync(inWorkspace("boxed.txt"))).toBe(false);
  expect(await host.witness.saw("stamp")).toEqual([]);
  expect(request.systemPrompt).toContain(`Commands run in a sandbox, in "${dir}"`);
  expect(request.systemPrompt).not.toContain(host.openclaw.workspace);

  host.model.reset();
  await expect(runEmbedded(host, { cwd: inWorkspace("elsewhere") })).rejects.toThrow(/cwd/);
  expect(host.model.requests).toEqual([]);
});

test.for([
  ["allow-once", true],
  ["deny", false],
])("a shell command waits for an approval, and obeys %s", async ([decision, runs]) => {
  const { client } = host.gateway;
  const marker = inWorkspace(`after-${decision}`);
  const chat = await host.gateway.openChat();
  await chat.patch({ permissionMode: "guarded" });
  const asked = client.waitFor("exec.approval.requested");
  const turn = converse(host, chat, "Go", [exec(`touch ${marker}`), "Done."]);

  const { id, request } = await Promise.race([asked, turn]);
  expect(request).toMatchObject({ command: `touch ${marker}`, sessionKey: chat.sessionKey });
  expect(existsSync(marker)).toBe(false);
  await client.request("exec.approval.resolve", { id, decision });
  const { toolResults } = await turn;

  expect(existsSync(marker)).toBe(runs);
  expect(/denied/i.test(toolResults[0])).toBe(!runs);
});
