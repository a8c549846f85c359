// What an agent has around its model: facts, skills' variables, speech and a fallback.
import { mkdir, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { callTool, configureForTest, post } from "../host/support.mjs";
import { defaultModel } from "../rig/config.mjs";
import { MODELS, useHost } from "../rig/host.mjs";
import { CHECKOUT } from "../rig/package.mjs";
import { OWNER } from "../rig/witness.mjs";
import { compare, oursAlone } from "./parity.mjs";

const host = useHost();

const SKILL = `---
name: tides
description: Tells the tides.
metadata: { "openclaw": { "primaryEnv": "TIDES_API_KEY" } }
---
Run it.`;
const KEY = "tides-secret-4711";
const settings = (userTimezone, alias, skills, tts) => ({
  agents: { defaults: { userTimezone, models: { "subject/spare": { alias } } } },
  skills,
  tts,
});

let skillsDir;
beforeEach(async () => {
  if (skillsDir) return;
  // Not in the workspace: OpenClaw takes one whose only skill is gone for a workspace that was lost.
  skillsDir = join(host.openclaw.root, "more-skills");
  await mkdir(join(skillsDir, "tides"), { recursive: true });
  await writeFile(join(skillsDir, "tides/SKILL.md"), SKILL);
  const entries = {
    tides: { apiKey: KEY, env: { TIDES_PORT: "Bergen", OTHER_TOKEN: "undeclared" } },
  };
  await host.gateway.configure(
    settings(
      "Pacific/Kiritimati",
      "reserve",
      { entries, load: { extraDirs: [skillsDir] } },
      { provider: "witness" },
    ),
  );
});
afterAll(async () => {
  if (!skillsDir) return;
  await host.gateway.configure(settings(null, null, null, null));
});

const SHOW_VARIABLES = {
  toolCalls: [
    { name: "exec", args: { command: 'echo "[${#TIDES_API_KEY}|$TIDES_PORT|$OTHER_TOKEN]"' } },
  ],
};
const shownBy = (side) => side.lastRequest.toolResults.at(-1).match(/\[.*\]/)?.[0];

test("in webchat the model is given the same facts, and the same system prompt each turn", () =>
  compare(host, {}, async (side) => {
    await side.say("ask-1");
    await side.say("ask-2");
    const [first, second] = side.accepted();
    const timeZone = "Pacific/Kiritimati";
    const weekday = new Date().toLocaleDateString("en-US", { timeZone, weekday: "short" });
    const docs = join(CHECKOUT, "node_modules/openclaw/docs");
    const facts = [
      timeZone,
      `${weekday} 20`,
      docs,
      side.chat.sessionKey,
      "reserve: subject/spare",
      "[embed ",
      "<details>",
      hostname(),
      process.version,
      "The witness has a command.",
    ];

    expect(facts.filter((fact) => !second.text.includes(fact))).toEqual([]);
    expect(second.systemPrompt).toBe(first.systemPrompt);
  }));

test("on a channel the model is given its hints and its allowed senders", () =>
  compare(host, { via: "direct" }, async (side) => {
    await side.say("ask-1");
    const { systemPrompt } = side.lastRequest;
    for (const fact of [/takes postcards/, /React rarely|reactions: MINIMAL/, OWNER])
      expect(systemPrompt).toMatch(fact);
    expect(systemPrompt).not.toContain("[embed ");
  }));

test("/context tells the size of the tool schemas that were sent", () =>
  oursAlone(host, {}, async (side) => {
    await side.say("ask-1");
    const { report } = JSON.parse((await side.say("/context json")).text);
    const { body, systemPrompt } = side.lastRequest;
    const ours = body.tools.filter((tool) => tool.function.name !== "ask_user");
    const chars = ours.map((tool) => JSON.stringify(tool.function.parameters)).join("").length;
    expect([report.tools.schemaChars, report.systemPrompt.chars]).toEqual([
      chars,
      systemPrompt.length,
    ]);
    expect(report.skills.entries.map(({ name }) => name)).toContain("tides");
  }));

test("a command gets a skill's key and variables, but no secret that the skill has not declared", () =>
  compare(host, {}, async (side) => {
    side.enqueue(SHOW_VARIABLES);
    await side.say("ask-1");
    expect(shownBy(side)).toBe(`[${KEY.length}|Bergen|]`);
  }));

test("a skill's key is shown in no approval", () =>
  oursAlone(host, {}, async (side) => {
    const { client } = host.gateway;
    await side.chat.patch({ permissionMode: "guarded" });
    const asked = client.waitFor("exec.approval.requested");
    side.enqueue({ toolCalls: [{ name: "exec", args: { command: "printenv TIDES_PORT" } }] });
    const turn = side.say("ask-1");
    const approval = await Promise.race([asked, turn]);
    await client.request("exec.approval.resolve", { id: approval.id, decision: "allow-once" });
    await turn;

    expect(side.lastRequest.toolResults.at(-1)).toContain("Bergen");
    expect(JSON.stringify(approval)).not.toContain(KEY);
  }));

test("a skill's variables reach no sandbox", async () => {
  const sandboxed = (sandbox) => ({ agents: { defaults: { sandbox } } });
  await configureForTest(host, sandboxed({ mode: "all", backend: "witness" }), sandboxed(null));
  await oursAlone(host, {}, async (side) => {
    side.enqueue(SHOW_VARIABLES);
    await side.say("ask-1");
    expect(shownBy(side)).toBe("[0||]");
  });
});

test("speech is sent in a chat where only the message tool may reply", async () => {
  const send = ({ toolResults }) => {
    const [media] = toolResults.at(-1).match(/(?<=and media \\*")[^"\\]+/);
    return { toolCalls: [{ name: "message", args: { action: "send", media, asVoice: true } }] };
  };
  const options = { sourceReplyDeliveryMode: "message_tool_only" };
  const deliveries = await post(host, { options }, [callTool("tts", { text: "Ahoy" }), send]);
  expect(deliveries).toMatchObject([{ mediaUrl: expect.stringMatching(/\.mp3$/) }]);
});

test("a fallback model answers for one whose endpoint is refused, and the log says why", async () => {
  const models = defaultModel({ primary: MODELS.withoutPrivateOptIn, fallbacks: [MODELS.byok] });
  await configureForTest(host, models, defaultModel(MODELS.byok));
  host.model.enqueue("From the fallback.");
  const chat = await host.gateway.openChat();

  expect((await chat.send("Hello")).text).toContain("From the fallback.");
  expect(host.gateway.output).toMatch(/guarded\/m1 cannot run on copilot: .*allowPrivateNetwork/);
});
