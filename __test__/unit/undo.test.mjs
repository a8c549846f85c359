// What `setup --undo` would change in a config.
import { expect, test } from "vitest";
import { planUndo } from "../../dist/plugin/commands/undo-changes.js";

const AUTO = "github-copilot/auto";
const needsUs = (model) => model === AUTO;

test("a model that needs this runtime is replaced wherever the config names it", () => {
  const config = {
    agents: {
      defaults: {
        model: { primary: "pick", fallbacks: [`${AUTO}@work`, "mine/m2"] },
        models: { [AUTO]: { alias: "Pick", agentRuntime: { id: "copilot" } } },
      },
    },
    channels: { modelByChannel: { telegram: { 42: AUTO, 43: "mine/m2" } } },
  };
  const { changes } = planUndo(config, needsUs, "mine/m1");

  expect(changes.map(({ path, to }) => [path.at(-1), to])).toEqual([
    ["primary", "mine/m1"],
    ["fallbacks", ["mine/m2"]],
    ["agentRuntime", undefined],
    ["42", "mine/m1"],
  ]);
  expect(planUndo(config, needsUs).stranded).toHaveLength(2);
});
