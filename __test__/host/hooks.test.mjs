// What other plugins see of a turn, and may change.
import { afterAll, beforeEach, describe, expect, test, vi } from "vitest";
import { compare } from "../parity/parity.mjs";
import { MODELS, useHost } from "../rig/host.mjs";
import { callTool, converse, READ_NOTES, sessionOrigins, transcriptOf } from "./support.mjs";

const host = useHost();

const watchTurns = (on) => ({ plugins: { entries: { witness: { config: { watchTurns: on } } } } });

test("a message that before_message_write suppresses is delivered, not stored, and not retried", async () => {
  const chat = await host.gateway.openChat();
  await converse(host, chat, "Tell me", ["This is off the record."]);
  await converse(host, chat, "Thanks");

  expect(await transcriptOf(chat)).toEqual(["user: Tell me", "user: Thanks", "assistant: Noted."]);
  expect(await sessionOrigins(host, 1)).toEqual(["attached"]);
});

describe("with hooks on the whole turn", () => {
  let configured;
  beforeEach(() => (configured ??= host.gateway.configure(watchTurns(true))));
  afterAll(() => configured && host.gateway.configure(watchTurns(null)));

  test("each fires once, with the history, and the prompt hook's text reaches only the model", async () => {
    const chat = await host.gateway.openChat();
    await converse(host, chat, "First", ["One."]);
    await host.witness.sees("agent_end");
    await host.witness.call("forget");
    const request = await converse(host, chat, "Second", ["Two."]);
    await host.witness.sees("agent_end");

    expect(request.lastUserMessage).toMatch(/The witness adds this to the message\..*Second/s);
    expect(request.systemPrompt).toContain("The witness adds this to the system prompt.");
    expect(await transcriptOf(chat)).toContain("user: Second");
    const history = [{ role: "user" }, { role: "assistant" }];
    const expected = {
      before_prompt_build: { currentUserMessage: "Second", messages: history },
      before_agent_run: { messages: history },
      llm_input: { systemPrompt: request.systemPrompt, historyMessages: history, model: "m1" },
      before_agent_finalize: { lastAssistantMessage: "Two." },
      llm_output: { assistantTexts: ["Two."], usage: { input: 100, output: 10 } },
      agent_end: { success: true, messages: [...history, ...history] },
    };
    for (const [hook, event] of Object.entries(expected)) {
      expect(await host.witness.saw(hook), hook).toMatchObject([{ event }]);
    }
  });

  test("before_prompt_build narrows the tools, hidden ones included", async () => {
    const chat = await host.gateway.openChat();
    const request = await converse(host, chat, "You may only read", [callTool("stamp"), "Done."]);

    expect(request.toolNames.filter((name) => !name.startsWith("tool_"))).toEqual(["read"]);
    expect(await host.witness.saw("stamp")).toEqual([]);
  });

  test("a message that before_agent_run blocks leaves the chat, on either runtime", async () => {
    const chat = await host.gateway.openChat();
    const { text, error } = await chat.send("Here is contraband");

    expect(error ?? text).toContain("The witness refuses this.");
    expect(host.model.requests).toEqual([]);
    expect((await converse(host, chat, "Hello")).raw).not.toContain("contraband");
    // After a removal OpenClaw rebuilds its index, and until then tells clients to ask again.
    const history = await vi.waitFor(() => chat.history(), { timeout: 60_000 });
    expect(JSON.stringify(history)).not.toContain("contraband");
    await chat.select(MODELS.builtIn, "openclaw");
    expect((await converse(host, chat, "Again", ["Yes."], "openclaw")).raw).not.toContain(
      "contraband",
    );
  });

  test("queued context reaches one turn, and agent_turn_prepare and model_call_* fire as on the built-in runtime", () =>
    compare(host, {}, async (side) => {
      const inject = (text, fields) =>
        host.witness.call("inject", { sessionKey: side.chat.sessionKey, text, ...fields });
      await inject("note-a");
      await inject("note-b", { placement: "append_context" });
      await inject("note-x", { ttlMs: 1 });
      await host.witness.call("forget");
      side.enqueue(READ_NOTES);
      await side.say("ask-1");
      expect(side.lastSent[0]).toBe("user: note-a ask-1 note-b note-p");

      const events = async (hook) => (await host.witness.saw(hook)).map(({ event }) => event);
      const [started, ended] = [
        await events("model_call_started"),
        await events("model_call_ended"),
      ];
      expect(ended).toMatchObject(
        started.map(({ callId }) => ({ callId, model: "large", outcome: "completed" })),
      );
      expect(started).toHaveLength(2);
      expect(await events("agent_turn_prepare")).toMatchObject([
        { queuedInjections: [{ text: "note-a" }, { text: "note-b" }] },
      ]);

      await side.say("ask-2");
      // Only we go on sending a prompt as it was first sent, which keeps the provider's cache.
      return { sent: side.lastSent.at(-1) };
    }));

  test("before_agent_finalize sends a draft back, and the user sees only the revision", async () => {
    host.model.enqueue("A rough draft.", "A polished answer.");
    const chat = await host.gateway.openChat();
    const { text, deltas } = await chat.send("Write it");

    expect(text).toBe("A polished answer.");
    expect(deltas.join("")).not.toContain("draft");
    expect(host.model.requests).toMatchObject([{ runtime: "copilot" }, { runtime: "copilot" }]);
    expect(host.model.requests[1].lastUserMessage).toContain("Polish it.");
    expect(await transcriptOf(chat)).toEqual(["user: Write it", "assistant: A polished answer."]);
  });

  test("before_agent_finalize gets no second pass once a tool has had an effect", async () => {
    const chat = await host.gateway.openChat();
    await converse(host, chat, "Go", [callTool("stamp"), "A rough draft."]);

    expect((await transcriptOf(chat)).at(-1)).toBe("assistant: A rough draft.");
  });
});
