import { expect, test } from "vitest";
import { runtimeEnv } from "../rig/env.mjs";
import { notingTool } from "../rig/fixtures.mjs";
import { startLibrary } from "../rig/library.mjs";

const token = process.env.OPENCLAW_COPILOT_AGENT_LIVE_TOKEN;

test.runIf(token)("GitHub itself serves a tool-calling turn", { timeout: 180_000 }, async () => {
  const online = Object.entries(process.env).filter(([name]) => !(name in runtimeEnv()));
  const { pool, home } = await startLibrary({
    env: { ...Object.fromEntries(online), GH_TOKEN: token },
  });
  const { text } = await pool.runTurn({
    copilotHome: home,
    model: "auto",
    prompt: "Call the door_code tool, and tell me the code.",
    tools: [notingTool("door_code", () => "4711")],
  });
  expect(text).toContain("4711");
});
