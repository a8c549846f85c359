// The manual must list exactly the error codes that the core declares.
import { readFileSync } from "node:fs";
import { TaskError } from "./command.mjs";

export function checkErrorCodes() {
  const declared = new Set(readFileSync("core.d.cts", "utf8").match(/(?<=")COPILOT_[A-Z_]+(?=")/g));
  // Only a code that opens a table row or a heading: the prose also names variables.
  const documented = new Set(
    readFileSync("docs/errors.md", "utf8").match(/(?<=^(?:\||#+) `?)COPILOT_[A-Z_]+/gm),
  );
  const differing = [...declared, ...documented].filter(
    (code) => declared.has(code) !== documented.has(code),
  );
  if (differing.length > 0) {
    throw new TaskError(`src/error.rs and docs/errors.md differ on ${differing.join(", ")}.`);
  }
}
