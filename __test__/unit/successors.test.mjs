// The successors that are methods, which no change to the host's exports can show.
import { expect, test } from "vitest";
import { injectionFields } from "../../dist/plugin/openclaw/attempt.js";
import { createTools } from "../../dist/plugin/openclaw/tools.js";

test("tools are built by createToolSurfaceAsync where the host has it", async () => {
  const [createToolSurface, createToolSurfaceAsync] = [() => ["old"], async () => ["new"]];
  expect(
    await createTools({ hostCapabilities: { createToolSurface, createToolSurfaceAsync } }),
  ).toEqual(["new"]);
  await expect(createTools({ hostCapabilities: {} })).rejects.toThrow(
    /lacks createToolSurface.*2026\.9\.6/,
  );
});

test("queueMessageAsync prepares the host's authority, and checks it when the message is sent", async () => {
  const steps = [];
  const step = (name) => () => void steps.push(name);
  const steer = async (text, _options, assertCurrent) => {
    assertCurrent();
    steps.push(text);
  };
  const preparation = {
    prepareCurrent: step("prepared"),
    assertCurrent: step("checked"),
    compatAssertCurrent: () => {},
  };
  await injectionFields({ steer }).messageInjectionV2.queueMessageAsync(
    "sent",
    {},
    preparation,
    "run",
  );
  expect(steps).toEqual(["prepared", "checked", "sent"]);
});
