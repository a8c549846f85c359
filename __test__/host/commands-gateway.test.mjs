import { expect, test } from "vitest";
import { BYOK_KEY } from "../rig/config.mjs";
import { GITHUB_TOKEN } from "../rig/github.mjs";
import { useHost } from "../rig/host.mjs";
import { GUEST, OWNER } from "../rig/witness.mjs";
import { copilot } from "./commands-install.mjs";

const host = useHost();

async function ask(text, sender = OWNER) {
  await host.witness.call("forget");
  await host.witness.receive({ chat: `commands-${sender}`, sender, text });
  return (await host.witness.saw("delivery")).map((delivery) => delivery.text).join("\n");
}

test("status reports the running gateway's processes, turns and errors, in the terminal and in chat", async () => {
  host.model.enqueue("Hi.");
  host.model.respondWith({ status: 400, body: { error: { message: `No, ${BYOK_KEY}` } } });
  const chat = await host.gateway.openChat();
  await chat.send("Hello");
  await chat.send("Again");

  const { code, json } = await copilot(host.openclaw, "status --json", {
    env: { GH_TOKEN: GITHUB_TOKEN },
  });
  const { pid } = json.pool.runtimes.find(
    ({ agentId, authMode }) => agentId === "main" && authMode === "byok",
  );
  expect(() => process.kill(pid, 0)).not.toThrow();
  expect(json.pool.recentTurns.at(-1).error.code).toBe("COPILOT_REQUEST_REJECTED");
  expect(json.account.quotas).toContainEqual(expect.objectContaining({ used: 75 }));
  expect(code).toBe(0);

  const answer = await ask("/copilot status");
  expect(answer).toMatch(new RegExp(`^${pid} +main +BYOK$`, "m"));
  expect(answer).toMatch(/m1 +\d+\.\d\d s +\w+ +ok +-$/m);
  expect(answer).toContain("Last error: The provider refused the call (HTTP 400)");
  expect(answer).not.toContain(BYOK_KEY);
});

test("/copilot doctor checks the gateway's own set-up, with no model call", async () => {
  const answer = await ask("/copilot doctor");

  expect(answer).toContain("✓ **runtime**");
  expect(answer).toMatch(/✗ \*\*config\*\*: CONFIG_ENDPOINT_REFUSED.*guarded.*Fix: /);
  expect(answer).not.toContain(BYOK_KEY);
  expect(host.model.requests).toEqual([]);
});

test("/copilot models says how to log in when the gateway has no credential", async () => {
  expect(await ask("/copilot models")).toMatch(/✗ \*\*models.*login-github-copilot/);
});

test("/copilot tells nothing to a guest who may use other commands", async ({ onTestFinished }) => {
  await host.gateway.configure({ commands: { allowFrom: { post: [OWNER, GUEST] } } });
  onTestFinished(() => host.gateway.configure({ commands: { allowFrom: null } }));

  expect(await ask("/copilot status", GUEST)).toMatch(
    /^\S+ This command requires .*operator\.admin\.$/,
  );
});

test("/copilot offers no command that changes anything or spends quota", async () => {
  for (const text of ["/copilot logout", "/copilot doctor --probe"]) {
    expect(await ask(text)).toBe("Usage: /copilot status | models | doctor");
  }
});
