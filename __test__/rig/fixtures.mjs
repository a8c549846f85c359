// Small pieces for library turns, which tests, the soak and the benchmarks share.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export function byokModel(model, fields) {
  const request = { allowPrivateNetwork: true };
  return {
    provider: "scripted",
    id: "m1",
    api: "openai-completions",
    baseUrl: model.baseUrl,
    request,
    ...fields,
  };
}

/** A tool that notes the arguments of each call in `calls`. */
export function notingTool(name, execute = () => `${name} ran`, fields = {}) {
  const calls = [];
  return {
    name,
    description: `The ${name} tool`,
    parameters: { type: "object", properties: {} },
    calls,
    execute(callId, args, signal) {
      calls.push(args);
      return execute(args, signal);
    },
    ...fields,
  };
}

export const callsTo = (...names) => ({ toolCalls: names.map((name) => ({ name })) });
export const asksForSummary = ({ systemPrompt }) =>
  systemPrompt.startsWith("You summarize a conversation");
export const occurrences = (text, part) => text.split(part).length - 1;

/** The files under a folder that hold the text. */
export function filesHolding(folder, text) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    try {
      if (entry.isDirectory()) return filesHolding(path, text);
      return entry.isFile() && readFileSync(path).includes(text) ? [path] : [];
    } catch (error) {
      // A running runtime may remove an entry between the listing and the read.
      if (error.code === "ENOENT") return [];
      throw error;
    }
  });
}
