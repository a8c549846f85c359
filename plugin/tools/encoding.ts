// Some models, such as xAI's, write `&amp;&amp;` for `&&` in a tool's arguments. Their `compat` says so.
import { OPTIONAL } from "../openclaw/optional.js";
import type { Attempt } from "../types.js";

export async function decodedArguments(model: Attempt["model"], args: unknown): Promise<unknown> {
  const host = model.compat && (await OPTIONAL.htmlEntities.load());
  if (host?.resolveToolCallArgumentsEncoding(model) !== "html-entities") return args;
  return JSON.parse(JSON.stringify(args), (_key, value: unknown) =>
    typeof value === "string" ? host.decodeHtmlEntities(value) : value,
  );
}
