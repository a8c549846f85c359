// We speak the runtime's protocol ourselves, so what we send is held against the schema that it ships.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { GITHUB_TOKEN } from "../rig/github.mjs";
import { byokModel, callsTo, notingTool } from "../rig/fixtures.mjs";
import { startSubscription } from "../rig/library.mjs";
import { CHECKOUT } from "../rig/package.mjs";
import { installRuntimeTap, RUNTIME_PACKAGE } from "../rig/runtime-tap.mjs";

const schema = JSON.parse(
  readFileSync(join(CHECKOUT, RUNTIME_PACKAGE, "schemas/api.schema.json"), "utf8"),
);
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
  model.enqueue(callsTo("steer"), callsTo("finish"));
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

  const ajv = new Ajv({
    strict: false,
    validateFormats: false,
    validateSchema: false,
    inlineRefs: false,
  });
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
