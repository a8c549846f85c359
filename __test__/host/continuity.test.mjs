// The user never loses the conversation, and what was removed never comes back.
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { describe, expect, onTestFinished, test } from "vitest";
import { Chat } from "../rig/chat.mjs";
import { filesHolding, occurrences } from "../rig/fixtures.mjs";
import { MODELS, useHost } from "../rig/host.mjs";
import { isAlive, runtimeProcesses } from "../rig/processes.mjs";
import { until } from "../rig/wait.mjs";
import {
  converse,
  copilotHomeOf,
  runEmbedded,
  sessionOf,
  sessionOrigins,
  transcriptOf,
} from "./support.mjs";

const host = useHost();

const request = (method, params) => host.gateway.client.request(method, params);
const tracesOf = (text) => filesHolding(copilotHomeOf(host), text);

test("a chat keeps its history from the built-in runtime to ours, between models, and back", async () => {
  const chat = await host.gateway.openChat({ model: MODELS.builtIn, runtime: "openclaw" });
  const said = [];
  for (const [model, runtime] of [
    [MODELS.builtIn, "openclaw"],
    [MODELS.byok, "copilot"],
    [MODELS.otherByok, "copilot"],
    [MODELS.builtIn, "openclaw"],
    [MODELS.otherByok, "copilot"],
  ]) {
    await chat.select(model, runtime);
    const [question, answer] = [`code-${said.length}`, `reply-${said.length}`];
    const { text, body } = await converse(host, chat, question, [answer], runtime);
    said.push(question);
    expect(body.model).toBe(model.split("/")[1]);
    expect(text.match(/(code|reply)-\d+/g)).toEqual(said);
    said.push(answer);
  }
});

test("a command between two turns does not cost a rebuild", async () => {
  const chat = await host.gateway.openChat();
  await converse(host, chat, "Hello");
  await chat.send("/status");
  await chat.send("/verbose off");
  await converse(host, chat, "Hello again");

  expect(await sessionOrigins(host, 1)).toEqual(["attached"]);
});

test("a reload of the plugin replaces the runtime and keeps the conversation", async () => {
  const chat = await host.gateway.openChat();
  await converse(host, chat, "The code is 4711.");
  const before = await runtimeProcesses(host.gateway.pid);

  await request("plugins.reload", { plugins: [{ pluginId: "copilot" }] });

  expect(occurrences((await converse(host, chat, "What is the code?")).text, "4711")).toBe(1);
  for (const { pid } of before) await until(async () => !(await isAlive(pid)));
});

test("an answer that cannot be stored is still delivered, and is stored by the next turn", async () => {
  const database = new DatabaseSync(join(host.openclaw.agentDir, "openclaw-agent.sqlite"), {
    timeout: 10_000,
  });
  const freeTheDisk = () => database.exec("DROP TRIGGER IF EXISTS full_disk");
  onTestFinished(() => (freeTheDisk(), database.close()));
  const chat = await host.gateway.openChat();
  host.model.enqueue(() => {
    database.exec(`CREATE TRIGGER full_disk BEFORE INSERT ON transcript_events
      BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END`);
    return "The code is 4711.";
  });

  expect((await chat.send("What is the code?")).text).toBe("The code is 4711.");
  freeTheDisk();
  expect(await transcriptOf(chat)).toEqual(["user: What is the code?"]);

  await chat.select(MODELS.otherByok);
  expect(occurrences((await converse(host, chat, "Again?")).text, "4711")).toBe(1);
  expect(occurrences((await transcriptOf(chat)).join(), "4711")).toBe(1);
});

describe("what the user removes is gone from the model and from the runtime's files", () => {
  test("after /reset", async () => {
    const chat = await host.gateway.openChat();
    await converse(host, chat, "The secret is quince.");
    expect(tracesOf("quince")).not.toEqual([]);

    await chat.send("/reset");

    expect(tracesOf("quince")).toEqual([]);
    expect((await converse(host, chat, "What is the secret?")).raw).not.toContain("quince");
  });

  test("after a rewind, which keeps what came before", async () => {
    const chat = await host.gateway.openChat();
    await converse(host, chat, "The code is 4711.");
    await converse(host, chat, "The secret is damson.");
    const entryId = (await chat.history()).at(-2).__openclaw.id;

    await request("sessions.rewind", { sessionKey: chat.sessionKey, entryId });

    expect(tracesOf("damson")).toEqual([]);
    const { text } = await converse(host, chat, "What do you know?");
    expect(text).toContain("4711");
    expect(text).not.toContain("damson");
  });

  test("after the chat is deleted", async () => {
    const chat = await host.gateway.openChat();
    await converse(host, chat, "The secret is medlar.");

    await request("sessions.delete", { key: chat.sessionKey });

    expect(tracesOf("medlar")).toEqual([]);
    expect((await converse(host, chat, "What is the secret?")).raw).not.toContain("medlar");
  });
});

test("a deletion that is rolled back leaves the runtime's session as it was", async () => {
  const chat = await host.gateway.openChat();
  await converse(host, chat, "The secret is rowan.");

  await host.witness.call("rollBackDeletion", await sessionOf(host, chat));

  expect(tracesOf("rowan")).not.toEqual([]);
  expect(occurrences((await converse(host, chat, "What is the secret?")).text, "rowan")).toBe(1);
  expect(await sessionOrigins(host, 1)).toEqual([expect.stringMatching(/attached|resumed/)]);
});

test("an incognito chat remembers, and leaves no text on disk", async () => {
  const { key } = await request("sessions.create", {
    incognito: true,
    label: "Needs no generated title",
  });
  const chat = new Chat(host.gateway, key);
  await converse(host, chat, "The secret is loquat.");

  expect(occurrences((await converse(host, chat, "What is the secret?")).text, "loquat")).toBe(1);
  expect(filesHolding(host.openclaw.agentDir, "loquat")).toEqual([]);
});

test("a detached run leaves nothing in the chat or the runtime's files", async () => {
  const chat = await host.gateway.openChat();
  await converse(host, chat, "Hello");

  host.model.enqueue("A persimmon.");
  const detached = { ...(await sessionOf(host, chat)), sessionPersistence: "detached" };
  const { payloads } = await runEmbedded(host, {
    ...detached,
    prompt: "Name a fruit",
  });

  expect(payloads).toMatchObject([{ text: "A persimmon." }]);
  expect(host.model.requests.at(-1).runtime).toBe("copilot");
  expect(await transcriptOf(chat)).toEqual(["user: Hello", "assistant: Noted."]);
  expect(tracesOf("persimmon")).toEqual([]);
  expect((await converse(host, chat, "Go on")).raw).not.toContain("persimmon");
});
