import * as library from "@openclaw/copilot";
import { runTurn } from "./turn.cjs";

test("a turn calls a tool", async () => {
  expect(await runTurn(library)).toBe("The tool said: 10 letters");
}, 60_000);
