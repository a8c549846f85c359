// Loads the addon on first use, so that importing the package costs nothing and cannot fail.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type * as Binding from "./binding.cjs";
import { CopilotError, describe } from "./error.cjs";
import { decode } from "./wire.cjs";

export const packageDir: string = join(__dirname, "..", "..");

let loaded: typeof Binding | undefined;

export function native(): typeof Binding {
  return (loaded ??= load());
}

/** Applies one of the core's pure rules. */
export async function decide<T>(rule: `${Binding.Rule}`, input: string): Promise<T> {
  return decode(await native().decide(rule as Binding.Rule, input));
}

function load(): typeof Binding {
  const platform = platformName();
  const adjacent = join(packageDir, `copilot.${platform}.node`);
  try {
    return require(existsSync(adjacent) ? adjacent : `@openclaw/copilot-${platform}`);
  } catch (cause) {
    const message =
      `COPILOT_BINARY_MISSING: @openclaw/copilot has no working binary for ${platform} (${describe(cause).split("\n")[0]}). ` +
      "Installing from git builds nothing. Run `npm run build` and `npm pack` in a checkout on this platform, then " +
      "`openclaw plugins install npm-pack:<tgz> --force --accept-capabilities`.";
    throw new CopilotError({ code: "COPILOT_BINARY_MISSING", message }, { cause });
  }
}

/** As napi-rs names its targets. */
function platformName(): string {
  const base = `${process.platform}-${process.arch}`;
  if (process.platform === "win32") return `${base}-msvc`;
  if (process.platform !== "linux") return base;
  // `process.report` would tell too, but takes tens of milliseconds and may look up host names.
  return `${base}-${readFileSync("/proc/self/maps", "latin1").includes("/ld-musl-") ? "musl" : "gnu"}`;
}
