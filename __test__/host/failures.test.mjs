// A provider's failure must reach OpenClaw in a form that lets it recover, and never repeat a tool.
import { afterAll, describe, expect, test } from "vitest";
import { defaultModel, provider, route } from "../rig/config.mjs";
import { occurrences } from "../rig/fixtures.mjs";
import { MODELS, useHost } from "../rig/host.mjs";
import { endProcess, runtimeProcesses } from "../rig/processes.mjs";
import { callTool, converse, READ_NOTES, transcriptOf } from "./support.mjs";

const host = useHost();

const failure = (status, message, headers) => ({ status, headers, body: { error: { message } } });

describe("with a fallback model", () => {
  let original;
  afterAll(() => original && host.gateway.configure({ agents: null, models: null }, original));

  /** OpenClaw rests a provider that has failed, so each test has one of its own. */
  async function run(name, ...replies) {
    original ??= await host.openclaw.readConfig();
    const model = { primary: `${name}/m1`, fallbacks: [MODELS.otherByok] };
    await host.gateway.configure(
      provider(name, host.model),
      route(model.primary),
      defaultModel(model),
    );
    host.model.enqueue(...replies);
    host.model.respondWith("From the fallback.");
    const chat = await host.gateway.openChat();
    const turn = await chat.send("The code is 4711.");
    const { requests } = host.model;
    expect(requests.filter(({ runtime }) => runtime !== "copilot")).toEqual([]);
    return { ...turn, chat, models: requests.map(({ body }) => body.model) };
  }

  test.for([
    ["billing", "billing", failure(402, "Out of credit")],
    ["limited", "rate_limit", failure(429, "Slow down", { "retry-after": "3600" })],
    ["rejected", "auth", failure(401, "Bad key")],
  ])("a %s provider fails once, as %s, and the fallback answers", async ([name, reason, reply]) => {
    const logStart = host.gateway.output.length;
    const { chat, models, text } = await run(name, reply);

    expect(models).toEqual(["m1", "m2"]);
    expect(text).toContain("From the fallback.");
    expect(host.gateway.output.slice(logStart)).toContain(`reason=${reason}`);
    expect(occurrences(host.model.requests[1].text, "4711")).toBe(1);
    expect(occurrences((await transcriptOf(chat)).join(), "4711")).toBe(1);
  });

  test("a short rate limit is waited out", async () => {
    const { models, text } = await run(
      "patient",
      failure(429, "Wait", { "retry-after": "1" }),
      "Hi.",
    );

    expect(models).toEqual(["m1", "m1"]);
    expect(text).toBe("Hi.");
  });

  test("a turn whose tool had an effect is not run again", async () => {
    const { models, state } = await run("acted", callTool("stamp"), failure(402, "Out of credit"));

    expect(models).toEqual(["m1", "m1"]);
    expect(state).toBe("error");
    expect(await host.witness.saw("stamp")).toHaveLength(1);
  });

  test("a turn that only read may still fall back", async () => {
    const { models } = await run("looked", READ_NOTES, failure(402, "Out of credit"));

    expect(models).toEqual(["m1", "m1", "m2"]);
  });
});

test("a request that the provider refuses shows its message, and the chat goes on", async () => {
  const chat = await host.gateway.openChat();
  host.model.enqueue(failure(400, "Unknown field: flavour"));

  expect((await chat.send("The code is 4711.")).error).toContain("Unknown field: flavour");
  expect(occurrences((await converse(host, chat, "Again")).text, "4711")).toBe(1);
});

test("a context overflow is reported as one", async () => {
  const error = {
    message: "This model's maximum context length is 8 tokens",
    code: "context_length_exceeded",
  };
  host.model.respondWith({ status: 400, body: { error } });
  const turn = await (await host.gateway.openChat()).send("Hello");

  expect(turn.error).toMatch(/^Context overflow: .*COPILOT_CONTEXT_OVERFLOW/);
  expect(host.model.requests[0].runtime).toBe("copilot");
});

test("a cut stream is retried, and its text is shown once", async () => {
  host.model.enqueue({ text: "Good mor", end: "cut" }, "Good morning.");
  const chat = await host.gateway.openChat();

  expect((await chat.send("Hello")).text).toBe("Good morning.");
  expect(await transcriptOf(chat)).toEqual(["user: Hello", "assistant: Good morning."]);
});

test("a runtime that dies after a tool ran does not run it again, and the next turn knows of it", async () => {
  host.model.enqueue(callTool("stamp", { text: "the parcel" }), async () => {
    for (const { pid } of await runtimeProcesses(host.gateway.pid))
      await endProcess(pid, "SIGKILL");
    return "Too late.";
  });
  const chat = await host.gateway.openChat();

  expect((await chat.send("Stamp it")).state).toBe("error");
  expect(host.model.requests).toHaveLength(2);
  expect((await converse(host, chat, "What happened?")).text).toContain("Stamped the parcel");
  expect(await host.witness.saw("stamp")).toHaveLength(1);
});

test("a turn that ends in silence after its tools is asked for an answer, with no tools", async () => {
  const chat = await host.gateway.openChat();
  const request = await converse(host, chat, "Stamp it", [callTool("stamp"), "", "It is stamped."]);

  expect(request.toolNames).toEqual([]);
  expect(request.text).toContain("Stamped");
  expect(await host.witness.saw("stamp")).toHaveLength(1);
  expect((await transcriptOf(chat)).filter((line) => line.includes("It is stamped."))).toHaveLength(
    1,
  );
});

test("an empty answer is tried again", async () => {
  const chat = await host.gateway.openChat();
  await converse(host, chat, "Hello", ["", "Sorry, hello."]);

  expect(await transcriptOf(chat)).toEqual(["user: Hello", "assistant: Sorry, hello."]);
});
