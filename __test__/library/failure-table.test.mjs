// Each provider's failures, as the library classes them and as OpenClaw then reads our errors.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { hostFailure } from "../../dist/plugin/failure.js";
import { FAILURES } from "../rig/failures.mjs";
import { asksForSummary, callsTo, notingTool } from "../rig/fixtures.mjs";
import { GITHUB_TOKEN } from "../rig/github.mjs";
import { startLibrary, startSubscription } from "../rig/library.mjs";
import { CHECKOUT } from "../rig/package.mjs";

/** OpenClaw exports no classifier, so this finds one in its build. */
async function hostFunction(filePrefix, name) {
  for (const file of globSync(join(CHECKOUT, `node_modules/openclaw/dist/${filePrefix}-*.mjs`))) {
    if (!readFileSync(file, "utf8").includes(`function ${name}(`)) continue;
    return Object.values(await import(pathToFileURL(file))).find((value) => value?.name === name);
  }
}

const isOverflow = await hostFunction("classify", "isLikelyContextOverflowError");
const reasonOf = await hostFunction("failover-error", "resolveFailoverReasonFromError");

const REASONS = {
  COPILOT_AUTH_REJECTED: ["auth"],
  COPILOT_BILLING: ["billing"],
  COPILOT_CONTENT_FILTERED: [null],
  COPILOT_CONTEXT_OVERFLOW: ["context_overflow", null],
  COPILOT_PROVIDER_UNAVAILABLE: ["server_error"],
  COPILOT_RATE_LIMITED: ["rate_limit"],
  COPILOT_REQUEST_REJECTED: ["format", "model_not_found", null],
};

test("each failure is named after one request, and OpenClaw classes our error as we do", async () => {
  const { model, turn } = await startLibrary();
  for (const { name, reply, code, lasts } of FAILURES) {
    model.reset();
    model.respondWith(reply);
    const error = await turn("Go", { sessionId: name, callerRetries: true }).catch(
      (thrown) => thrown,
    );
    const retryable = !lasts && code !== "COPILOT_CONTEXT_OVERFLOW";
    expect
      .soft([error.code, error.retryable === true, model.requests.length], name)
      .toEqual([code, retryable, 1]);
    const told = hostFailure(error, { provider: "scripted" });
    expect.soft(REASONS[code], name).toContain(reasonOf(told, "scripted"));
    expect.soft(isOverflow(told.message), name).toBe(code === "COPILOT_CONTEXT_OVERFLOW");
    expect.soft(told.message, name).not.toMatch(/(Context overflow).*\1/);
  }
});

test("OpenClaw takes a spending cap for no fault of the provider or the profile", async () => {
  for (const spendingCap of [{ perTurn: 401 }, { perDay: 0 }]) {
    const { turn } = await startSubscription({ GH_TOKEN: GITHUB_TOKEN }, { spendingCap });
    const error = await turn("Go", { earlierCredits: 500 }).catch((thrown) => thrown);
    const { message } = hostFailure(error, { provider: "github-copilot" });
    expect([error.code, reasonOf(new Error(message), "github-copilot")]).toEqual([
      "COPILOT_SPENDING_CAP",
      null,
    ]);
  }
});

test("OpenClaw takes no other message in our source for an overflow", () => {
  const files = globSync(join(CHECKOUT, "{src,lib,plugin}/**/*.{rs,ts,cts}"));
  const sentences = files
    .filter((file) => !file.includes("tests"))
    .map((file) => readFileSync(file, "utf8").split("#[cfg(test)]\nmod tests {")[0])
    .filter((source) => /Code::|Error\(|invalidInput\(/.test(source))
    .flatMap(
      (source) =>
        source.replaceAll(/\\\n\s*/g, "").match(/(?<=["`])[A-Z{][^"\n]* [^"\n]*(?=["`])/g) ?? [],
    );
  expect(sentences.length).toBeGreaterThan(150);
  expect(sentences.filter(isOverflow)).toEqual([
    "Context overflow: the prompt is too large for the model",
  ]);
});

test("a turn survives each failure that passes, after its tool, which runs once", async () => {
  const { model, turn } = await startLibrary();
  const passing = FAILURES.filter(({ lasts }) => !lasts);
  const failed = new Set();
  model.respondWith((request) => {
    if (asksForSummary(request)) return `Did ${/row-\d+/.exec(request.text)[0]}.`;
    const [tag, n] = /row-(\d+)/.exec(request.text);
    if (failed.has(tag)) return "Done.";
    if (request.toolResults.length === 0) return callsTo("pay");
    failed.add(tag);
    return passing[n].reply;
  });
  await Promise.all(
    passing.map(async ({ name }, n) => {
      const pay = notingTool("pay");
      const { text } = await turn(`row-${n}`, { sessionId: name, tools: [pay] }).catch((error) => ({
        text: error.message,
      }));
      expect.soft([text, pay.calls.length], name).toEqual(["Done.", 1]);
    }),
  );
});
