// Some models, such as xAI's, write `&amp;&amp;` for `&&` in a tool's arguments. Their `compat` says so.
import { decodeHtmlEntities, resolveToolCallArgumentsEncoding } from "../openclaw/tools.js";
import type { Attempt } from "../types.js";

export function decodedArguments(model: Attempt["model"], args: unknown): unknown {
  if (resolveToolCallArgumentsEncoding(model) !== "html-entities") return args;
  return JSON.parse(JSON.stringify(args), (_key, value: unknown) =>
    typeof value === "string" ? decodeHtmlEntities(value) : value,
  );
}
