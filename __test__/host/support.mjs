// What the host tests have in common.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Chat } from "../rig/chat.mjs";
import { MODELS } from "../rig/host.mjs";
import { textOf } from "../rig/request.mjs";

export const READ_NOTES = { toolCalls: [{ name: "read", args: { path: "notes.txt" } }] };

/** A reply that calls a tool which sits behind tool search, as most do. */
export function callTool(id, args = {}) {
  return { toolCalls: [{ name: "tool_call", args: { id, args } }] };
}

export const newChatId = () => randomUUID().slice(0, 8);

/** Sends a message, and returns the model's last request once it has answered on `runtime`. */
export async function converse(
  { model },
  chat,
  message,
  replies = ["Noted."],
  runtime = "copilot",
) {
  const first = model.requests.length;
  model.enqueue(...replies);
  const turn = await chat.send(message);
  expect(turn.error).toBeUndefined();
  expect(model.requests.slice(first).map((request) => request.runtime)).toEqual(
    replies.map(() => runtime),
  );
  return model.requests.at(-1);
}

/** Like `converse`, by the witness's chat channel. Returns what was delivered. */
export async function post(host, message, replies = ["Noted."], runtime = "copilot") {
  const { gateway, model, witness } = host;
  const { chat = newChatId(), context: { ChatType = "direct" } = {} } = message;
  if (runtime === "openclaw") {
    await new Chat(gateway, `agent:main:post:${ChatType}:${chat}`).select(MODELS.builtIn, runtime);
  }
  await witness.call("forget");
  const first = model.requests.length;
  model.enqueue(...replies);
  await witness.receive({ text: "Hello", ...message, chat });
  expect(model.requests.slice(first).map((request) => request.runtime)).toEqual(
    replies.map(() => runtime),
  );
  return witness.saw("delivery");
}

/** Runs a turn as another plugin would, with parameters that a chat cannot set. */
export function runEmbedded({ openclaw, witness }, params) {
  const id = randomUUID();
  return witness.call("run", {
    agentId: "main",
    sessionId: id,
    sessionKey: `agent:main:${id}`,
    runId: randomUUID(),
    prompt: "Hello",
    workspaceDir: openclaw.workspace,
    timeoutMs: 60_000,
    provider: "scripted",
    model: "m1",
    ...params,
  });
}

/** Runs a turn on the witness's harness, which passes `options` to `runCopilotAttempt`. */
export async function runWrapped(host, options, params) {
  await host.witness.call("wrap", options);
  return runEmbedded(host, { provider: "able", agentHarnessRuntimeOverride: "wrapped", ...params });
}

/** The visible transcript, as "role: text" lines. */
export async function transcriptOf(chat) {
  return (await chat.history()).map((message) => `${message.role}: ${textOf(message)}`);
}

/** Changes the live config until the test ends. `undo` is the patch that puts it back. */
export async function configureForTest({ gateway }, patch, undo) {
  onTestFinished(() => gateway.configure(undo));
  await gateway.configure(patch);
}

export const copilotHomeOf = ({ openclaw }) => join(openclaw.agentDir, "copilot");

/** How the last turns found their sessions, such as "attached" or "rebuilt". */
export async function sessionOrigins({ witness }, count) {
  const turns = (await witness.call("pools")).flatMap(({ recentTurns }) => recentTurns);
  return turns
    .toSorted((one, other) => one.endedAt - other.endedAt)
    .slice(-count)
    .map(({ session }) => session);
}

/** What names a chat's session to `runEmbedded`. */
export async function sessionOf({ gateway }, { sessionKey }) {
  const { session } = await gateway.client.request("sessions.describe", { key: sessionKey });
  return { sessionKey, sessionId: session.sessionId };
}
