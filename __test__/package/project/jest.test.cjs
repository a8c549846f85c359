const library = require("@openclaw/copilot");
const { runTurn } = require("./turn.cjs");

test("a turn calls a tool", async () => {
  expect(await runTurn(library)).toBe("The tool said: 10 letters");
}, 60_000);

// Jest runs a test in a realm of its own, where the addon's errors are not instances of Error.
test("an error from Rust is a CopilotError of this realm", async () => {
  const error = await library.createCopilotClientPool({ idleTtlMs: "soon" }).catch((e) => e);
  expect(error).toBeInstanceOf(Error);
  expect(error.code).toBe("COPILOT_INVALID_INPUT");
});
