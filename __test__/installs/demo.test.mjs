import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CHECKOUT } from "../rig/package.mjs";

test("`npm start`'s demo holds a chat with a tool call, with no account", async () => {
  // `npm start` itself could rebuild the package while another test packs it.
  const run = promisify(execFile);
  const { stdout } = await run(process.execPath, ["scripts/demo.mjs"], { cwd: CHECKOUT });

  expect(stdout).toMatch(/Tool: read.*Agent:.*Thursday at 09:30.*Agent:.*lemon cake/s);
  expect(stdout).toContain("Both turns ran on the Copilot runtime");
});
