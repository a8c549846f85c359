// What the model is sent after something has disturbed a chat.
import { describe, expect, test } from "vitest";
import { callTool } from "../host/support.mjs";
import { useHost } from "../rig/host.mjs";
import { GUEST, OWNER } from "../rig/witness.mjs";
import { gate, until } from "../rig/wait.mjs";
import { exchanges, range } from "./lines.mjs";
import { compare, oursAlone } from "./parity.mjs";
import { BAD_REQUEST, prose } from "./script.mjs";
import { allowHeartbeats, PATIENCE, PHOTO } from "./side.mjs";

const host = useHost();

const DISTURBANCES = {
  "a stop with partial text": (side) => side.stopAfter("ask-2", "half-2"),

  async "a stop in a tool"(side) {
    await host.witness.call("forget");
    side.enqueue(callTool("linger"));
    const turn = side.say("ask-2");
    await host.witness.sees("lingering");
    await side.chat.abort();
    await turn;
    await side.idle();
  },

  async "a 400"(side) {
    await side.say("/status");
    side.enqueue(BAD_REQUEST);
    await side.say("ask-2");
  },

  async "a steer"(side) {
    const steered = gate();
    side.enqueue({ text: ["Looking.", steered], toolCalls: [{ name: "ls", args: "{ }" }] });
    const turn = side.say("ask-2");
    await until(() => side.lastSent.includes("user: ask-2"), PATIENCE);
    await side.interject("ask-a", { queueMode: "steer" });
    steered.open();
    await turn;
    await side.idle();
  },

  async "a change of model"(side) {
    await side.select("spare");
  },
};

const DIFFERENCES = {
  "a stop with partial text": { sent: "We replay the half that the user saw and stopped" },
  "a stop in a tool": { transcript: "We store a result for the call that was stopped" },
};

/** A first turn with an image, and a call whose arguments are not compact JSON. */
async function begin(side) {
  await host.openclaw.writeWorkspaceFile("parity/note.txt", "note-a");
  side.enqueue({ toolCalls: [{ name: "read", args: '{ "path" :  "parity/note.txt" }' }] });
  await side.say("ask-1", { attachments: [PHOTO] });
}

const BEGINNING = [
  "user: ask-1 [image]",
  "assistant: call(read)",
  "tool: note-a",
  "assistant: answer-1",
];

test("a stop near the end of the window loses no turn", () =>
  compare(host, { differences: DIFFERENCES["a stop with partial text"] }, async (side) => {
    for (const n of range(1, 18)) await side.say(`ask-${n}${prose(8200)}`);
    await side.stopAfter("ask-19", "half-19");
    await side.say("ask-20");

    expect(side.lastRequest.tokens).toBeGreaterThan(150_000);
    expect(side.lastSent.slice(0, 36)).toEqual(exchanges(1, 18));
    expect(side.accepted("summary")).toEqual([]);
    if (side.runtime === "copilot") expect(side.lastSent.at(-2)).toBe("assistant: half-19");
  }));

test.for(Object.keys(DISTURBANCES))(
  "the history is real messages, with its images, after %s",
  (name) =>
    compare(host, { differences: DIFFERENCES[name] }, async (side) => {
      await begin(side);
      await DISTURBANCES[name](side);
      await side.say("ask-3");

      expect(side.lastSent.slice(0, 4)).toEqual(BEGINNING);
      expect(side.lastSent.at(-1)).toBe("user: ask-3");
      expect((await side.handed()).at(-1)).toBe("answer-3");
    }),
);

describe("the next request begins with the earlier one, byte for byte", () => {
  function expectPrefix(earlier, later) {
    expect(later.messageBytes.slice(0, earlier.messages.length)).toEqual(earlier.messageBytes);
  }

  const sameModel = Object.keys(DISTURBANCES).filter((name) => name !== "a change of model");

  test.for(sameModel)("after %s", (name) =>
    oursAlone(host, {}, async (side) => {
      await begin(side);
      await DISTURBANCES[name](side);
      await side.say("ask-3");

      const requests = side.accepted();
      for (const earlier of requests.slice(0, -1)) expectPrefix(earlier, requests.at(-1));
    }),
  );

  test("after a silent heartbeat, which itself is dropped", async () => {
    await allowHeartbeats(host);
    await oursAlone(host, {}, async (side) => {
      await begin(side);
      await side.say("ask-2");
      const earlier = side.lastRequest;
      await side.silentHeartbeat();
      await side.say("ask-3");

      expectPrefix(earlier, side.lastRequest);
      expect(side.lastSent).toEqual([...BEGINNING, ...exchanges(2, 2), "user: ask-3"]);
    });
  });
});

test("a group's history says who spoke and when, and holds no error notice", () =>
  compare(host, { via: "group" }, async (side) => {
    const from = (sender, SenderName) => ({
      sender,
      context: { SenderName, Timestamp: Date.now() },
    });
    await side.say("ask-1", from(OWNER, "Olive Oak"));
    await side.say("ask-2", from(GUEST, "Gus Green"));
    side.enqueue(BAD_REQUEST);
    await side.say("ask-3", from(OWNER, "Olive Oak"));
    await side.select("spare");
    await side.say("ask-4", from(OWNER, "Olive Oak"));

    expect(side.lastSent.slice(0, 4)).toEqual(exchanges(1, 2));
    const { userMessages } = side.lastRequest;
    const [first, second] = ["ask-1", "ask-2"].map((word) =>
      userMessages.find((text) => text.includes(word)),
    );
    expect(first).toContain("Olive Oak");
    expect(second).toContain("Gus Green");
    expect(second).not.toContain("Olive Oak");
    for (const text of [first, second]) expect(text).toMatch(/\d{4}-\d\d-\d\d.\d\d:\d\d/);
    expect(userMessages.join()).not.toMatch(/Scripted refusal|⚠|failed/);
  }));
