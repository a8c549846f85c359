// Runs clippy over the crate as Windows sees it. Nothing is linked, so Microsoft's SDK is not needed.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { cargo, run } from "./command.mjs";
import { condaPrefix, fetchFromConda } from "./conda.mjs";

const TARGET = "x86_64-pc-windows-msvc";

export async function checkWindows() {
  const settings = [
    `rustflags = ${JSON.stringify(["--sysroot", await sysroot()])}`,
    ...(await inPlaceOfAwsLcBuild()),
  ].flatMap((setting) => ["--config", `target.${TARGET}.${setting}`]);
  await cargo(["clippy", "--quiet", "--target", TARGET, ...settings, "--", "--deny", "warnings"]);
}

/** The standard library must be of the compiler's own version. */
async function sysroot() {
  const [, version] = (await run("rustc", ["--version"], { capture: true })).split(" ");
  const name = `windows-std-${version}`;
  if (!existsSync(join(condaPrefix(name), "lib/rustlib", TARGET))) {
    await fetchFromConda(name, ["--no-deps", `rust-std-${TARGET}=${version}`]);
  }
  return condaPrefix(name);
}

/** Its build script compiles C, which does need the SDK. Cargo lets us give the script's answers. */
async function inPlaceOfAwsLcBuild() {
  const id = await cargo(["pkgid", "aws-lc-sys"], { capture: true });
  const links = `aws_lc_${id.trim().split("@").at(-1).replaceAll(".", "_")}`;
  const cfg = JSON.stringify(["universal", "aws_lc_has_native_private_seed"]);
  return [`${links}.rustc-cfg = ${cfg}`, `${links}.include = ""`];
}
