import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findCycles } from "../../scripts/cycles.mjs";
import { scratchDir } from "../rig/scratch.mjs";

const CRATE = {
  "lib.rs": "mod top; mod x;",
  "top.rs": "use crate::x::Renamed;",
  "x/mod.rs": "mod a; mod b; #[cfg(test)] mod tests; pub use self::a::A as Renamed; pub use b::B;",
  "x/a.rs": "use super::B; pub struct A;",
  "x/tests.rs": "use crate::top::Top;",
};

test.for([
  ["a sibling", "use super::a::A;", 1],
  ["a nested list", "use crate::{x::{a::{self}}};", 1],
  ["a re-export", "use super::Renamed;", 1],
  ["an inline path", "fn f() { crate::top::g() }", 1],
  ["a path from an imported module", "use crate::x; fn f(_: x::Renamed) {}", 1],
  ["its parent, which only declares and re-exports", "use super::LIMIT;", 0],
  ["a comment or a string", '// super::a::A\nconst S: &str = r#"" super::a::A"#;', 0],
  ["a test module", "#[cfg(test)]\nmod tests { fn f() {} use crate::top::Top; }", 0],
])("a file that refers back by %s", async ([, source, circles]) => {
  const root = await scratchDir("crate");
  for (const [file, text] of Object.entries({ ...CRATE, "x/b.rs": source })) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }
  expect(findCycles(root)).toHaveLength(circles);
});
