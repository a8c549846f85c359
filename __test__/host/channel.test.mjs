// What the user of a chat channel receives.
import { describe, expect, test } from "vitest";
import { useHost } from "../rig/host.mjs";
import { gate } from "../rig/wait.mjs";
import { callTool, newChatId, post } from "./support.mjs";

const host = useHost();

const previews = async () => (await host.witness.saw("preview")).map(({ text }) => text);

describe.for(["copilot", "openclaw"])("on the runtime %s", (runtime) => {
  const inbound = (message, replies) => post(host, message, replies, runtime);

  describe("a preview", () => {
    test("starts before the last chunk and only grows, and the reply is delivered once", async () => {
      const previewed = gate();
      const words = ["One", " two", " three", " four", previewed, " five."];
      const delivery = inbound({}, [{ text: words, delayMs: 30 }]);
      await host.witness.sees("preview");
      previewed.open();

      expect(await delivery).toMatchObject([{ by: "final", text: "One two three four five." }]);
      const texts = await previews();
      expect(texts.length).toBeGreaterThan(1);
      expect(texts.filter((text, index) => !text.startsWith(texts[index - 1] ?? ""))).toEqual([]);
    });

    test("never shows markup, which the reply then obeys", async () => {
      const chunks = [
        "<think>Hm.</think>[[reply_",
        "to_current]] Look.\nME",
        "DIA:https://example.com/a.png",
      ];
      const deliveries = await inbound({}, [{ text: chunks, delayMs: 30 }]);

      expect(await previews()).toEqual(["Look."]);
      expect(deliveries).toMatchObject([
        { text: "Look.", replyToCurrent: true, mediaUrls: ["https://example.com/a.png"] },
      ]);
    });

    test("never shows the word by which the model keeps silent", async () => {
      // A direct message is owed an answer, so OpenClaw asks again.
      const deliveries = await inbound({}, [{ text: ["NO_", "REPLY"], delayMs: 30 }, "Hello."]);

      expect(await previews()).toEqual(["Hello."]);
      expect(deliveries).toMatchObject([{ text: "Hello." }]);
    });
  });

  describe("a message sent by tool", () => {
    const TEXT = "Done, as you asked.";
    const send = (args) => callTool("message", { action: "send", message: TEXT, ...args });

    test("to the current chat is not delivered again as the reply", async () => {
      expect(await inbound({}, [send(), TEXT])).toMatchObject([{ by: "tool", text: TEXT }]);
    });

    test("to another chat does not suppress the reply", async () => {
      expect(await inbound({ chat: "here" }, [send({ target: "there" }), TEXT])).toMatchObject([
        { by: "tool", to: "there" },
        { by: "final", to: "here", text: TEXT },
      ]);
    });

    test("ends the turn where only the tool may reply", async () => {
      const options = { sourceReplyDeliveryMode: "message_tool_only" };
      const direct = { toolCalls: [{ name: "message", args: { action: "send", message: TEXT } }] };

      expect(await inbound({ options }, [direct])).toMatchObject([{ text: TEXT }]);
    });
  });

  test("media that a tool made is attached to the reply", async () => {
    const url = `${host.model.origin}/drawing.png`;
    const deliveries = await inbound({}, [callTool("picture", { text: url }), "Here."]);

    expect(deliveries).toMatchObject([{ text: "Here.", mediaUrls: [url] }]);
  });

  test("a verbose chat is told of each tool call", async () => {
    const chat = newChatId();
    await inbound({ chat, text: "/verbose on" }, []);
    const deliveries = await inbound({ chat }, [{ toolCalls: [{ name: "ls" }] }, "Done."]);

    expect(deliveries).toMatchObject([
      { by: "tool", text: expect.stringMatching(/ls/i) },
      { text: "Done." },
    ]);
  });
});

test("a channel that streams blocks gets each as it is written, and nothing twice", async () => {
  const blockSent = gate();
  const [first, second] = ["First. ".repeat(150).trim(), "Second. ".repeat(30).trim()];
  const text = [`${first}\n\n`, second, blockSent, " End.\nMEDIA:https://example.com/a.png"];
  const delivery = post(host, { blocks: true }, [{ text }]);
  await host.witness.sees("delivery");
  blockSent.open();

  const deliveries = await delivery;
  expect(deliveries.flatMap(({ text }) => text ?? [])).toEqual([first, `${second} End.`]);
  expect(deliveries.flatMap(({ mediaUrls }) => mediaUrls ?? [])).toEqual([
    "https://example.com/a.png",
  ]);
});

test("reasoning streams to a chat that asks for it", async () => {
  const chat = newChatId();
  await post(host, { chat, text: "/reasoning stream" }, []);
  await post(host, { chat }, [{ reasoning: ["Let me", " think."], text: "Done.", delayMs: 30 }]);

  expect((await host.witness.saw("reasoning")).at(-1).text).toContain("Let me think.");
});
