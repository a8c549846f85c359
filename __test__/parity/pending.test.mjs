// Writes that the transcript did not take at first. The built-in runtime keeps none.
import { createHash, randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test } from "vitest";
import { configureForTest, copilotHomeOf, sessionOf } from "../host/support.mjs";
import { useHost } from "../rig/host.mjs";
import { PIXEL } from "../rig/witness/tools.mjs";
import { exchanges, storedLines } from "./lines.mjs";
import { oursAlone } from "./parity.mjs";

const host = useHost();

const READ_PICTURE = { toolCalls: [{ name: "read", args: { path: "parity/pixel.png" } }] };

function openDatabase() {
  const file = join(host.openclaw.agentDir, "openclaw-agent.sqlite");
  const database = new DatabaseSync(file, { timeout: 10_000 });
  onTestFinished(() => database.close());
  return database;
}

/** Makes every write to a transcript fail between `fill` and `free`. */
function disk() {
  const database = openDatabase();
  const free = () => database.exec("DROP TRIGGER IF EXISTS full_disk");
  const fill = () =>
    database.exec(`CREATE TRIGGER full_disk BEFORE INSERT ON transcript_events
      BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END`);
  onTestFinished(free);
  return { fill, free };
}

test("a write that a later turn retries keeps its model, its images and its hiding", async () => {
  // The witness then has a draft revised, which hides it.
  const witness = (config) => ({ plugins: { entries: { witness: { config } } } });
  await configureForTest(host, witness({ watchTurns: true }), witness(null));
  await host.openclaw.writeWorkspaceFile("parity/pixel.png", Buffer.from(PIXEL, "base64"));
  const { fill, free } = disk();

  await oursAlone(host, {}, async (side) => {
    side.enqueue(READ_PICTURE, "half-1 is a draft", "answer-1");
    await side.say("ask-1");
    const rowsOf = (events) =>
      events.flatMap((event) => {
        const { model, display } = event.message ?? {};
        return storedLines([event]).map((line) => ({ line, model, hidden: display === false }));
      });
    const atOnce = rowsOf(await side.events());
    expect(atOnce).toContainEqual({ line: "assistant: half-1", model: "large", hidden: true });
    expect(atOnce).toContainEqual({ line: "tool: [image]", hidden: false });

    side.enqueue(() => (fill(), READ_PICTURE), "half-1 is a draft", "answer-1");
    await side.say("ask-1");
    free();
    expect(await side.transcript()).toHaveLength(atOnce.length + 1);
    await side.select("spare");
    await side.say("ask-2");

    // OpenClaw stores a prompt before its turn, so the late writes follow that.
    const rows = rowsOf(await side.events()).filter(({ line }) => !line.endsWith("-2"));
    expect(rows.slice(atOnce.length)).toEqual(atOnce);
  });
});

/** A message that OpenClaw took in for a turn that is over. It refuses any other turn's write of it. */
function plantQueuedInput({ sessionKey, sessionId }, text) {
  const runId = randomUUID();
  const id = `${runId}:user`;
  const message = { role: "user", content: text, timestamp: Date.now(), idempotencyKey: id };
  openDatabase()
    .prepare(
      `INSERT INTO session_pending_inputs (input_id, session_key, session_id, idempotency_key,
        run_id, request_hash, message_json, lifecycle_generation, state, accepted_at)
      VALUES (?, ?, ?, ?, ?, 'planted', ?, 'earlier', 'interrupted', ?)`,
    )
    .run(randomUUID(), sessionKey, sessionId, id, runId, JSON.stringify(message), Date.now());
  return { role: "user", id, text };
}

function plantRecord({ sessionId }, pending) {
  const hash = createHash("sha256")
    .update(JSON.stringify(["main", sessionId]))
    .digest("hex");
  const file = join(copilotHomeOf(host), "bindings", hash.slice(0, 32), "binding.json");
  return writeFile(file, JSON.stringify({ version: 1, session: null, summary: null, pending }));
}

test("a chat whose version 1 record is stuck behind a refused write heals at its next turn", () =>
  oursAlone(host, {}, async (side) => {
    await side.say("ask-1");
    const session = await sessionOf(host, side.chat);
    const answer = (text) => ({ role: "assistant", id: randomUUID(), text });
    await plantRecord(session, [[plantQueuedInput(session, "ask-2")], [answer("answer-2")]]);
    // The running plugin remembers the record that it wrote.
    await host.gateway.client.request("plugins.reload", { plugins: [{ pluginId: "copilot" }] });

    await side.say("ask-3");

    // OpenClaw stores a prompt before its turn, so the pending messages may follow that.
    const transcript = await side.transcript();
    expect(transcript.toSorted()).toEqual(exchanges(1, 3).toSorted());
    expect(transcript.filter((line) => line !== "user: ask-3")).toEqual([
      ...exchanges(1, 2),
      "assistant: answer-3",
    ]);
    expect(side.lastSent).toEqual([...exchanges(1, 2), "user: ask-3"]);
  }));
