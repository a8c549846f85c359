// Unknown fields are ignored, so that callers may spread their own objects. A near miss of one of these would
// silently lose a conversation, store a private one, or use another credential.
import { invalidInput } from "./error.cjs";

const FIELDS = [
  "agentId",
  "copilotHome",
  "incognito",
  "promptId",
  "requestSettings",
  "resolvedApiKey",
  "sessionId",
  "systemMessage",
];

const lettersOf = (name: string): string => name.toLowerCase().replaceAll(/[_-]/g, "");
const BY_LETTERS = new Map(FIELDS.map((name) => [lettersOf(name), name]));

export function refuseMisspelt(request: unknown): void {
  const given = Object.keys(request ?? {});
  for (const name of given) {
    const meant = BY_LETTERS.get(lettersOf(name));
    if (meant && !given.includes(meant))
      throw invalidInput(`\`${name}\` is no field. Write \`${meant}\`.`);
  }
}
