// The codes that are thrown, those that are declared and those in the manual must be the same.
import { readFileSync } from "node:fs";
import { TaskError } from "./command.mjs";

export function checkErrorCodes() {
  const lists = Object.entries({
    "src/error.rs": [...rustCodes(), ...loaderCodes()],
    "index.d.ts": codesIn(read("index.d.ts").match(/type CopilotErrorCode =[^;]+/)[0]),
    "docs/errors.md": documentedCodes(),
  });
  const all = [...new Set(lists.flatMap(([, codes]) => codes))];
  const gaps = lists.flatMap(([file, codes]) =>
    all.filter((code) => !codes.includes(code)).map((code) => `${file} lacks ${code}.`),
  );
  if (gaps.length > 0) throw new TaskError(gaps.join("\n"));
}

function rustCodes() {
  return read("src/error.rs")
    .match(/pub enum Code \{.*?^\}/ms)[0]
    .match(/(?<=^ {4})\w+(?=,)/gm)
    .map((variant) => `COPILOT_${variant.replace(/\B[A-Z]/g, "_$&").toUpperCase()}`);
}

/** Rust cannot report that it failed to load. */
function loaderCodes() {
  return codesIn(read("lib/native.cts"));
}

/** Only a code that opens a table row or a heading: the prose also names variables. */
function documentedCodes() {
  return read("docs/errors.md").match(/(?<=^(?:\||#+) `?)COPILOT_[A-Z_]+/gm) ?? [];
}

function codesIn(source) {
  return source.match(/(?<=")COPILOT_[A-Z_]+(?=")/g) ?? [];
}

function read(file) {
  return readFileSync(file, "utf8");
}
