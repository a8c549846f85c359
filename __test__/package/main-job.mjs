// What every way of installing the plugin must lead to.
import { expect, onTestFinished } from "vitest";
import { defaultModel, provider, route } from "../rig/config.mjs";
import { startModel } from "../rig/model.mjs";
import { createOpenClaw } from "../rig/openclaw.mjs";

export async function createOpenClawForTest(options) {
  const openclaw = await createOpenClaw(options);
  onTestFinished(() => openclaw.remove());
  return openclaw;
}

/** Routes the default model to `copilot`, and has it read a file. */
export async function runMainJob(openclaw, options) {
  const model = await startModel();
  onTestFinished(model.close);
  model.enqueue(
    { toolCalls: [{ name: "read", args: { path: "note.txt" } }] },
    ({ toolResults }) => `The note says: ${toolResults[0]}`,
  );
  await openclaw.configure(provider("mine", model), route("mine/m1"), defaultModel("mine/m1"));
  await openclaw.writeWorkspaceFile("note.txt", "Buy lemons.");
  return { ...(await openclaw.agent("Read the note.", options)), requests: model.requests };
}

export async function expectMainJobToRun(openclaw) {
  const { text, requests } = await runMainJob(openclaw);
  expect(text).toBe("The note says: Buy lemons.");
  expect(requests.map(({ runtime }) => runtime)).toEqual(["copilot", "copilot"]);
}
