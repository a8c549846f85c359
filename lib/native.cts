// Loads the addon on first use, so that importing the package costs nothing and cannot fail.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type * as Addon from "./binding.cjs";
import { CopilotError, describe } from "./error.cjs";
import { platformName } from "./platform.cjs";

interface Manifest {
  version: string;
  optionalDependencies: Record<string, string>;
}

export const packageDir: string = join(__dirname, "..", "..");

const BUILD_HERE =
  "run `npm install && npm pack` in a checkout on this platform (it needs Rust), and install that tarball: " +
  "in OpenClaw, `openclaw plugins install npm-pack:<tgz> --force --accept-capabilities`.";

let loaded: typeof Addon | undefined;

export function native(): typeof Addon {
  return (loaded ??= load());
}

/** A built checkout and its tarball hold the binary. A release has it in a package of its own. */
function load(): typeof Addon {
  const platform = platformName();
  const adjacent = join(packageDir, `copilot.${platform}.node`);
  const file = existsSync(adjacent) ? adjacent : findInPlatformPackage(platform);
  try {
    return require(file);
  } catch (cause) {
    const problem = `its ${platform} binary does not load (${describe(cause).split("\n")[0]})`;
    throw unusable(problem, BUILD_HERE, { cause });
  }
}

function findInPlatformPackage(platform: string): string {
  const name = `@openclaw/copilot-${platform}`;
  const own = require(join(packageDir, "package.json")) as Manifest;
  const reinstall = `reinstall @openclaw/copilot with its optional dependencies, or install ${name}@${own.version} beside it.`;
  let manifest: string;
  try {
    manifest = require.resolve(`${name}/package.json`);
  } catch {
    if (name in own.optionalDependencies) throw unusable(`${name} is not installed`, reinstall);
    const others = readdirSync(packageDir).filter((file) => file.endsWith(".node"));
    const only = others.length > 0 ? `, only ${others.join(", ")}` : "";
    throw unusable(`it has no binary for ${platform}${only}`, BUILD_HERE);
  }
  // The calls between JavaScript and Rust are private, and change from version to version.
  const { version } = require(manifest) as Manifest;
  if (version !== own.version)
    throw unusable(`${name} is ${version}, not ${own.version}`, reinstall);
  return name;
}

function unusable(problem: string, fix: string, options?: ErrorOptions): CopilotError {
  const message = `COPILOT_BINARY_MISSING: @openclaw/copilot cannot start, as ${problem}. To fix it, ${fix}`;
  return new CopilotError({ code: "COPILOT_BINARY_MISSING", message }, options);
}
