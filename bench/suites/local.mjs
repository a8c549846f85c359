// `openclaw agent --local`, from the start of the process to its end.
import { globSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { defaultModel, provider, route } from "../../__test__/rig/config.mjs";
import { createOpenClaw } from "../../__test__/rig/openclaw.mjs";
import { RUNTIME_PACKAGE } from "../../__test__/rig/package.mjs";
import { interleave, row, timed } from "../measure.mjs";

async function install(upstream, runtime) {
  const openclaw = await createOpenClaw();
  await openclaw.installCopilot();
  const enabled = { plugins: { entries: { copilot: { enabled: runtime === "copilot" } } } };
  await openclaw.configure(
    provider("mine", upstream),
    route("mine/m1", runtime),
    defaultModel("mine/m1"),
    enabled,
  );
  return openclaw;
}

export async function* measure({ upstream }) {
  const [ours, fallback, builtIn] = [
    await install(upstream, "copilot"),
    await install(upstream, "copilot"),
    await install(upstream, "openclaw"),
  ];
  const moved = fallback.fallbackRuntime;
  const [installed] = globSync(join(fallback.stateDir, "npm/**", RUNTIME_PACKAGE));
  await mkdir(dirname(moved), { recursive: true });
  await rename(installed, moved);

  const states = { ours, fallback, builtIn };
  for (const openclaw of Object.values(states)) await openclaw.agent("SHORT");
  const times = await interleave(states, 5, (openclaw) => timed(() => openclaw.agent("SHORT")));
  yield row("`openclaw agent --local`", "ms", { ours: times.ours, "built-in": times.builtIn });
  yield row("Same, runtime in the fallback folder", "ms", {
    ours: times.fallback,
    "built-in": times.builtIn,
  });
}
