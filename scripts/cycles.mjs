// No file under src/ may import itself through other files.
import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { TaskError } from "./command.mjs";

const COMMENT_OR_LITERAL =
  /\/\/.*|\/\*[^]*?\*\/|\bb?r(#*)"[^]*?"\1|"(?:\\[^]|[^"\\])*"|'(?:\\.|[^'\\])'/g;
const TEST_MODULE = /#\[cfg\(test\)\]\s*(?:pub\S*\s+)?mod (\w+)\s*([;{])/;
const USE = /(\bpub(?:\([^)]*\))?\s+)?\buse\s+([\w{][^;]*);/g;
const INLINE_PATH = /(?<![\w:])\w+(?:::\w+)+/g;

export function checkCycles() {
  const cycles = findCycles("src").map((files) => `  ${files.join(" -> ")}`);
  if (cycles.length > 0) throw new TaskError(`Circles of imports:\n${cycles.join("\n")}`);
}

/** The shortest circle through each file that is in one, such as ["a.rs", "b.rs", "a.rs"]. */
export function findCycles(root) {
  const modules = readModules(root);
  const imports = new Map(
    [...modules.values()].map((module) => {
      const targets = module.paths.map((path) => resolve(modules, module, path)?.file);
      return [module.file, new Set(targets.filter((file) => file && file !== module.file))];
    }),
  );
  const cycles = [];
  for (const file of imports.keys()) {
    const cycle = !cycles.flat().includes(file) && shortestCycle(imports, file);
    if (cycle) cycles.push(cycle);
  }
  return cycles;
}

/** Each file but the tests, by its module path, such as "crate::proxy::route". */
function readModules(root) {
  const modules = readdirSync(root, { recursive: true })
    .filter((file) => file.endsWith(".rs"))
    .toSorted()
    .map((file) => {
      const segments = file.replace(/(^lib|\bmod)?\.rs$/, "").split(sep);
      const name = ["crate", ...segments.filter(Boolean)].join("::");
      return { name, file: join(root, file), ...parse(readFileSync(join(root, file), "utf8")) };
    });
  const tests = modules.flatMap(({ name, testModules }) =>
    testModules.map((child) => `${name}::${child}::`),
  );
  return new Map(
    modules
      .filter(({ name }) => !tests.some((test) => `${name}::`.startsWith(test)))
      .map((module) => [module.name, module]),
  );
}

/** `paths` are what the file depends on, and `names` what its `use` lines bring into scope. */
function parse(source) {
  let code = source.replace(COMMENT_OR_LITERAL, " ");
  const testModules = [];
  for (let match; (match = TEST_MODULE.exec(code));) {
    testModules.push(match[1]);
    let end = match.index + match[0].length;
    for (let depth = match[2] === "{" ? 1 : 0; depth > 0 && end < code.length; end++) {
      depth += { "{": 1, "}": -1 }[code[end]] ?? 0;
    }
    code = code.slice(0, match.index) + code.slice(end);
  }

  const paths = [];
  const names = new Map();
  const body = code.replace(USE, "");
  for (const [, isReExport, tree] of code.matchAll(USE)) {
    for (const [path, name] of flatten(tree)) {
      names.set(name, path);
      // A re-export is a dependency only if the file itself uses the name.
      if (!isReExport || mentions(body, name)) paths.push(path);
    }
  }
  paths.push(...(body.match(INLINE_PATH) ?? []).map((path) => path.split("::")));
  return { paths, names, testModules };
}

function mentions(body, name) {
  const words = body.replace(/\bmod \w+;/g, "").match(/(?<![\w.]|::)\w+/g) ?? [];
  return words.includes(name);
}

/** `a::{b, c::{self, d as e}}` as [path, name] pairs: a::b as b, a::c as c, and a::c::d as e. */
function flatten(tree) {
  const leaves = [];
  const prefixes = [[]];
  for (const [, text, mark] of `${tree},`.matchAll(/([^{},]*)([{},])/g)) {
    const [written, alias] = text.trim().split(/\s+as\s+/);
    const path = [...prefixes.at(-1), ...written.split("::").filter(Boolean)];
    if (mark === "{") prefixes.push(path);
    else if (written) {
      if (written === "self") path.pop();
      leaves.push([path, alias ?? path.at(-1)]);
    }
    if (mark === "}") prefixes.pop();
  }
  return leaves;
}

/** The module that defines what `path` names, as written in `from`. None for another crate's. */
function resolve(modules, from, path, followed = new Set()) {
  let module = from;
  for (const [index, segment] of path.entries()) {
    const relative = { crate: "crate", self: module.name, super: parentOf(module.name) };
    const next = modules.get(
      Object.hasOwn(relative, segment) ? relative[segment] : `${module.name}::${segment}`,
    );
    if (next) {
      module = next;
      continue;
    }
    const imported = segment !== "*" && module.names.get(segment);
    if (!imported || followed.has(imported)) return index > 0 ? module : undefined;
    const rest = path.slice(index + 1);
    return resolve(modules, module, [...imported, ...rest], followed.add(imported));
  }
  return module;
}

function parentOf(name) {
  return name.replace(/::\w+$/, "");
}

function shortestCycle(imports, start) {
  const trails = [[start]];
  const reached = new Set();
  for (const trail of trails) {
    for (const next of imports.get(trail.at(-1))) {
      if (next === start) return [...trail, start];
      if (!reached.has(next)) trails.push([...trail, next]);
      reached.add(next);
    }
  }
  return undefined;
}
