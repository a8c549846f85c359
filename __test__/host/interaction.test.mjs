// What a user can do while a turn runs.
import { describe, expect, test } from "vitest";
import { occurrences } from "../rig/fixtures.mjs";
import { useHost } from "../rig/host.mjs";
import { gate, until } from "../rig/wait.mjs";
import { callTool, converse, READ_NOTES, runEmbedded, transcriptOf } from "./support.mjs";

const host = useHost();

const ASK = {
  toolCalls: [{ name: "ask_user", args: { question: "Which colour?", choices: ["Red", "Blue"] } }],
};

describe("an abort", () => {
  test("closes the model's stream, and the chat goes on with what was said", async () => {
    host.model.enqueue({ text: "Once upon", end: "stall" });
    const chat = await host.gateway.openChat();
    const { state } = await chat.send("The code is 4711.", { onDelta: () => chat.abort() });

    expect(state).toBe("aborted");
    expect(await host.model.requests[0].outcome).toBe("closed");
    expect(occurrences((await converse(host, chat, "Go on")).text, "4711")).toBe(1);
    expect(occurrences((await transcriptOf(chat)).join(), "Once upon")).toBe(1);
  });

  test("stops a running tool, whose progress was shown", async () => {
    host.model.enqueue(callTool("linger"));
    const chat = await host.gateway.openChat();
    const turn = chat.start("Go");
    await until(() =>
      turn.agentEvents.some(({ data }) => data.name === "linger" && data.partialResult),
    );
    await chat.abort();

    expect((await turn.done).state).toBe("aborted");
    await host.witness.sees("stopped");
    expect(host.model.requests).toMatchObject([{ runtime: "copilot" }]);
  });
});

test("the run's time limit stops the model call, and a running tool", async () => {
  host.model.enqueue({ text: "Once upon", end: "stall" }, callTool("linger"));
  for (const _ of ["model", "tool"]) {
    const { payloads } = await runEmbedded(host, { timeoutMs: 2500 });
    expect(payloads.at(-1)).toMatchObject({
      isError: true,
      text: expect.stringMatching(/timed out/),
    });
  }

  expect(host.model.requests).toMatchObject([{ runtime: "copilot" }, { runtime: "copilot" }]);
  expect(await host.model.requests[0].outcome).toBe("closed");
  await host.witness.sees("stopped");
});

test("a second message steers the running turn, and is stored once, in order", async () => {
  await host.openclaw.writeWorkspaceFile("notes.txt", "Notes");
  const steered = gate();
  host.model.enqueue({ ...READ_NOTES, text: ["Reading.", steered] }, "In French, then.");
  const chat = await host.gateway.openChat();
  const turn = chat.start("Summarize the notes");
  await until(() => turn.deltas.length > 0);

  // The gateway accepts a steering message once the running turn has taken it.
  await chat.start("Do it in French", { queueMode: "steer" }).accepted;
  steered.open();

  expect((await turn.done).text).toContain("In French, then.");
  expect(host.model.requests).toMatchObject([{ runtime: "copilot" }, { runtime: "copilot" }]);
  expect(occurrences(host.model.requests[1].text, "Do it in French")).toBe(1);
  expect(await transcriptOf(chat)).toEqual([
    "user: Summarize the notes",
    "assistant: Reading.",
    "toolResult: Notes",
    "user: Do it in French",
    "assistant: In French, then.",
  ]);
});

describe("ask_user", () => {
  async function ask() {
    const asked = host.gateway.client.waitFor("question.requested");
    host.model.enqueue(ASK, (request) => request.toolResults.at(-1));
    const chat = await host.gateway.openChat();
    return { chat, turn: chat.start("Paint it"), question: await asked };
  }

  test("becomes a gateway question, whose answer reaches the model", async () => {
    const { turn, question } = await ask();
    expect(question.questions).toMatchObject([
      { question: "Which colour?", options: [{ label: "Red" }, { label: "Blue" }] },
    ]);

    const answers = { answers: { answer: ["Blue"] } };
    await host.gateway.client.request("question.resolve", { id: question.id, answers });

    expect((await turn.done).text).toContain("Blue");
    expect(host.model.requests).toMatchObject([{ runtime: "copilot" }, { runtime: "copilot" }]);
  });

  test.for([
    ["2", "Blue"],
    ["Mauve", "Mauve"],
  ])("takes the chat message %j as the answer %j", async ([typed, answer]) => {
    const { chat, turn } = await ask();
    chat.start(typed);

    expect((await turn.done).text).toContain(answer);
    expect(host.model.requests).toHaveLength(2);
  });

  test("is cancelled by an abort", async () => {
    const { chat, turn, question } = await ask();
    const resolved = host.gateway.client.waitFor(
      "question.resolved",
      ({ id }) => id === question.id,
    );
    await chat.abort();

    expect((await resolved).status).toBe("cancelled");
    expect((await turn.done).state).toBe("aborted");
  });
});
