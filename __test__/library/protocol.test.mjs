// We speak the runtime's protocol ourselves, so what we send is held against the schema that it ships.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { GITHUB_TOKEN } from "../rig/github.mjs";
import { byokModel, callsTo, notingTool } from "../rig/fixtures.mjs";
import { startLibrary, startSubscription } from "../rig/library.mjs";
import { CHECKOUT, RUNTIME_PACKAGE } from "../rig/package.mjs";
import { installRuntimeTap } from "../rig/runtime-tap.mjs";
import { memoryTranscript } from "../rig/transcript.mjs";

const schemaOf = (name) =>
  JSON.parse(readFileSync(join(CHECKOUT, RUNTIME_PACKAGE, `schemas/${name}.schema.json`), "utf8"));
const newAjv = () =>
  new Ajv({ strict: false, validateFormats: false, validateSchema: false, inlineRefs: false });
const schema = schemaOf("api");
const methodsIn = (node) =>
  node?.rpcMethod
    ? [node]
    : Object.values(typeof node === "object" ? (node ?? {}) : {}).flatMap(methodsIn);
const methods = new Map(
  methodsIn([schema.server, schema.session]).map((method) => [method.rpcMethod, method.params]),
);

// The schema is silent on these. The other tests show how the runtime takes them.
const UNLISTED_METHODS = ["session.create", "session.detach", "session.resume"];
const UNLISTED_FIELD = "systemMessage";

test("every call that the pool makes fits the runtime's schema", { timeout: 90_000 }, async () => {
  const tap = await installRuntimeTap();
  const library = await startSubscription({}, { installDir: tap.installDir, logins: true });
  const { model, turn, request } = library;
  request.model = byokModel(model);
  const image = { data: "AAAA", mimeType: "image/png" };
  const hooksConfig = { onPreToolUse: () => ({ permissionDecision: "ask" }) };
  const common = { hooksConfig, permissionPolicy: () => ({ kind: "approve-once" }) };

  model.respondWith("Yes.");
  await turn("One", { ...common, images: [image] });
  // Two calls with one id have the turn go on in a new session.
  const twins = { toolCalls: ["a", "b"].map((name) => ({ name, id: "same" })) };
  model.enqueue(twins, callsTo("steer"), callsTo("finish"));
  const tools = [
    notingTool(
      "steer",
      () => (
        running.steer({ prompt: "Also" }),
        { content: [{ type: "image", ...image }], isError: true }
      ),
    ),
    notingTool("finish", () => running.finish()),
  ];
  const running = turn("Two", { ...common, tools, systemMessage: "New.", reasoningEffort: "low" });
  await running;
  await library.restart();
  await library.pool.compact({ ...request, instructions: "Short." });
  await turn("Three", { resolvedApiKey: "sk-second" });
  await turn("Four", { incognito: true, sessionId: undefined });
  const account = { copilotHome: library.home };
  library.allowPlainLogin();
  await library.pool.login({ ...account, token: GITHUB_TOKEN });
  await library.pool.listModels(account);
  await library.pool.account(account);
  await library.pool.logout(account);

  const ajv = newAjv();
  const calls = tap.sent().filter(({ method }) => method);
  const validators = new Map();
  for (const { method, params } of calls.filter((call) => methods.get(call.method))) {
    if (!validators.has(method))
      validators.set(
        method,
        ajv.compile({ ...methods.get(method), definitions: schema.definitions }),
      );
    const { [UNLISTED_FIELD]: _, ...listed } = params;
    validators.get(method)(listed);
    expect({ method, errors: validators.get(method).errors }).toEqual({ method, errors: null });
  }
  expect(
    [...new Set(calls.map(({ method }) => method))].filter((method) => !methods.has(method)).sort(),
  ).toEqual(UNLISTED_METHODS);
  expect(validators.size).toBeGreaterThanOrEqual(12);
});

test("each event that a rebuild writes fits the runtime's schema", async () => {
  const { model, turn, sessionFolders } = await startLibrary();
  const images = [{ data: "AAAA", mimeType: "image/png" }];
  const toolCalls = ["a", "b"].map((id) => ({ id, name: "look", arguments: { id } }));
  const result = { role: "toolResult", toolName: "look", text: "Seen" };
  const history = [
    { role: "summary", text: "Long ago." },
    { role: "user", text: "Look", images },
    { role: "assistant", text: "", toolCalls },
    { ...result, toolCallId: "a", isError: false, images },
    { ...result, toolCallId: "b", isError: true },
    { role: "assistant", text: "Done." },
  ].map((message, n) => ({ ...message, id: `m${n}` }));
  model.enqueue("Yes.");
  await turn("Go", {
    transcript: memoryTranscript(history),
    model: byokModel(model, { vision: true }),
  });

  const events = readFileSync(join(sessionFolders()[0], "events.jsonl"), "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  events.splice(events.findIndex(({ type }) => type === "session.resume"));
  const { definitions } = schemaOf("session-events");
  for (const event of events) {
    const definition = Object.values(definitions).find(
      ({ properties }) => properties?.type?.const === event.type && properties.parentId,
    );
    const validate = newAjv().compile({ ...definition, definitions });
    validate(event);
    expect({ type: event.type, errors: validate.errors }).toEqual({
      type: event.type,
      errors: null,
    });
  }
  expect([...new Set(events.map(({ type }) => type))]).toEqual([
    "session.start",
    "user.message",
    "assistant.message",
    "tool.execution_complete",
  ]);
});

test("an incognito session is given no folder of the machine's, whose path may be a Windows one", async () => {
  const tap = await installRuntimeTap();
  const { turn, model } = await startLibrary({ installDir: tap.installDir });
  model.enqueue("Here.");
  expect((await turn("Go", { incognito: true, workingDirectory: "C:\\Users\\kim" })).text).toBe(
    "Here.",
  );
  expect(tap.sent().find(({ method }) => method === "session.create").params.workingDirectory).toBe(
    "/",
  );
});
