import { describe, expect, test } from "vitest";
import { BYOK_KEY } from "../rig/config.mjs";
import { GITHUB_LOGIN, GITHUB_MODEL, GITHUB_TOKEN } from "../rig/github.mjs";
import { filesHolding, occurrences } from "../rig/fixtures.mjs";
import { startLibrary, startSubscription } from "../rig/library.mjs";

const refusal = (status, message, fields) => ({ status, body: { error: { message } }, ...fields });

describe("with a key of one's own", () => {
  test.each([
    ["COPILOT_AUTH_REJECTED", refusal(401, "Incorrect API key provided")],
    ["COPILOT_BILLING", refusal(402, "Your credit balance is too low")],
    ["COPILOT_RATE_LIMITED", refusal(429, "Slow down", { headers: { "retry-after": "3600" } })],
    [
      "COPILOT_CONTEXT_OVERFLOW",
      refusal(400, "This model's maximum context length is 8192 tokens"),
    ],
    ["COPILOT_REQUEST_REJECTED", refusal(404, "No such model")],
  ])("%s comes after one request, with the provider's status and words", async (code, reply) => {
    const { model, turn } = await startLibrary();
    model.respondWith(reply);
    await expect(turn("Go")).rejects.toMatchObject({
      code,
      status: reply.status,
      message: expect.stringContaining(reply.body.error.message),
    });
    expect(model.requests).toHaveLength(1);
  });

  const inStream = (json) => ({
    body: `data: ${json}\n\n`,
    headers: { "content-type": "text/event-stream" },
  });
  test.each([
    ["COPILOT_AUTH_REJECTED", "authentication_error", inStream],
    ["COPILOT_BILLING", "insufficient_quota", inStream],
    ["COPILOT_BILLING", "insufficient_quota", (body) => ({ body })],
  ])(
    "%s comes after one request from a 200 that holds an %s, without the key",
    async (code, type, wrap) => {
      const { model, turn } = await startLibrary();
      model.respondWith(({ bearerToken }) =>
        wrap(JSON.stringify({ error: { type, message: `No use for ${bearerToken}` } })),
      );
      await expect(turn("Go")).rejects.toMatchObject({
        code,
        message: expect.stringContaining("No use for [redacted]"),
      });
      expect(model.requests).toHaveLength(1);
    },
  );

  test("a short Retry-After and a server error are waited out", async () => {
    const { model, turn } = await startLibrary();
    model.enqueue(
      refusal(429, "Slow down", { headers: { "retry-after": "1" } }),
      refusal(500, "Oops"),
      "Here.",
    );
    expect((await turn("Go")).text).toBe("Here.");
  });

  test.each(["q", undefined])(
    "a prompt that is tried again with the id %s reaches the model once",
    async (promptId) => {
      const { model, turn } = await startLibrary();
      model.enqueue("Hi.", refusal(402, "No credit"), "Here.");
      await turn("Hello");
      await expect(turn("The question", { promptId })).rejects.toThrow("No credit");
      await turn("The question", { promptId });
      expect([
        occurrences(model.requests[2].text, "Hello"),
        occurrences(model.requests[2].text, "The question"),
      ]).toEqual([1, 1]);
    },
  );

  test("a key that the endpoint echoes is in no error, log, statistic or file", async () => {
    const { model, turn, logs, home, pool } = await startLibrary({ logLevel: "trace" });
    model.respondWith(({ bearerToken }) => refusal(400, `Bad request from ${bearerToken}`));
    const error = await turn("Go").catch((thrown) => thrown);
    expect(error.message).toContain("Bad request from");
    expect(JSON.stringify([error.message, logs, await pool.stats()])).not.toContain(BYOK_KEY);
    expect(filesHolding(home, BYOK_KEY)).toEqual([]);
  });
});

describe("with a subscription", () => {
  test("a rotated token gets a new process and keeps the conversation", async () => {
    const { model, turn, github, env, pool, home } = await startSubscription({
      GH_TOKEN: GITHUB_TOKEN,
    });
    model.respondWith("Noted.");
    expect((await turn("The code is 4711")).messages).toMatchObject([{ model: GITHUB_MODEL }]);
    github.tokens.add((env.GH_TOKEN = "gho_second"));
    await turn("What is the code?");
    expect(
      model.requests.map(({ bearerToken, text }) => [bearerToken, occurrences(text, "4711")]),
    ).toEqual([
      [GITHUB_TOKEN, 1],
      ["gho_second", 1],
    ]);
    expect((await pool.stats()).runtimes).toHaveLength(2);
    expect(filesHolding(home, GITHUB_TOKEN)).toEqual([]);
  });

  test("a reasoning effort reaches a named model", async () => {
    const { model, turn } = await startSubscription({ GH_TOKEN: GITHUB_TOKEN });
    model.respondWith("Yes.");
    await turn("Go", { model: `github-copilot/${GITHUB_MODEL}`, thinkLevel: "high" });
    expect(model.requests[0].body.reasoning_effort).toBe("high");
  });

  test.each([
    [402, "COPILOT_BILLING"],
    [403, "COPILOT_MODEL_UNAVAILABLE"],
  ])("a %i fails at the first response, as %s", async (status, code) => {
    const { model, turn } = await startSubscription({ GH_TOKEN: GITHUB_TOKEN });
    model.respondWith(refusal(status, "Not now"));
    await expect(turn("Go")).rejects.toMatchObject({
      code,
      status,
      message: expect.stringContaining("Not now"),
    });
    expect(model.requests).toHaveLength(1);
  });

  test.for([401, 429, 500])("the runtime mends one %i", async (status) => {
    const { model, turn } = await startSubscription({ GH_TOKEN: GITHUB_TOKEN });
    model.enqueue(refusal(status, "Not now", { headers: { "retry-after": "1" } }), "Here.");
    expect((await turn("Go")).text).toBe("Here.");
  });

  test.for([
    ["a second 401", refusal(401, "Not now"), "COPILOT_AUTH_REJECTED", 2],
    ["a 429 for spent credit", refusal(429, "quota_exceeded"), "COPILOT_BILLING", 1],
    ["a 403 for spent credit", refusal(403, "Out of credits"), "COPILOT_BILLING", 1],
    [
      "a filtered reply",
      { text: "Half", finishReason: "content_filter" },
      "COPILOT_CONTENT_FILTERED",
      1,
    ],
    [
      "a reply that ends in an error",
      { text: "Half", finishReason: "error" },
      "COPILOT_PROVIDER_UNAVAILABLE",
      1,
    ],
  ])("%s ends the turn", async ([, reply, code, requests]) => {
    const { model, turn } = await startSubscription({ GH_TOKEN: GITHUB_TOKEN });
    model.respondWith(reply);
    await expect(turn("Go")).rejects.toMatchObject({ code });
    expect(model.requests).toHaveLength(requests);
  });

  test("a 5xx that follows a mended failure is still the caller's to retry", async () => {
    const { model, turn } = await startSubscription({ GH_TOKEN: GITHUB_TOKEN });
    model.enqueue(refusal(401, "Expired"), refusal(503, "Busy"));
    await expect(turn("Go", { callerRetries: true })).rejects.toMatchObject({
      status: 503,
      retryable: true,
    });
  });

  test("a model that the plan lacks is named, with the way to list the others", async () => {
    const { turn } = await startSubscription({ GH_TOKEN: GITHUB_TOKEN });
    await expect(turn("Go", { model: "gpt-9" })).rejects.toMatchObject({
      code: "COPILOT_MODEL_UNAVAILABLE",
      message: expect.stringMatching(/gpt-9.*copilot models/),
    });
  });

  test("a rejected token's error names its source, never its value", async () => {
    const { turn } = await startSubscription({ GITHUB_TOKEN: "gho_expired" });
    const error = await turn("Go").catch((thrown) => thrown);
    expect(error).toMatchObject({
      code: "COPILOT_AUTH_REJECTED",
      message: expect.stringContaining("GITHUB_TOKEN"),
    });
    expect(error.message).not.toContain("gho_expired");
  });

  test("with no credential at all, the error is an auth error", async () => {
    const { turn } = await startSubscription();
    await expect(turn("Go")).rejects.toMatchObject({
      code: expect.stringMatching(/^COPILOT_AUTH_/),
    });
  });

  test("the account and its models are listed", async () => {
    const { pool, request } = await startSubscription({ GH_TOKEN: GITHUB_TOKEN }, { logins: true });
    expect(await pool.account(request)).toMatchObject({ login: GITHUB_LOGIN });
    expect((await pool.listModels(request)).map(({ id }) => id)).toEqual(
      expect.arrayContaining(["auto", GITHUB_MODEL]),
    );
  });

  test("a stored login serves turns until the logout", async () => {
    const { model, pool, request, turn, allowPlainLogin } = await startSubscription(
      {},
      { logins: true },
    );
    model.respondWith("Hello.");
    await expect(pool.login({ ...request, token: GITHUB_TOKEN })).rejects.toThrow(
      /no keychain.*storeTokenPlaintext/,
    );
    allowPlainLogin();
    await expect(pool.login({ ...request, token: "gho_expired" })).rejects.toMatchObject({
      code: "COPILOT_AUTH_REJECTED",
    });
    await pool.login({ ...request, token: GITHUB_TOKEN });
    await turn("Go");
    expect(model.requests[0].bearerToken).toBe(GITHUB_TOKEN);
    await pool.logout(request);
    await expect(turn("Go")).rejects.toMatchObject({
      code: expect.stringMatching(/^COPILOT_AUTH_/),
    });
  });
});
