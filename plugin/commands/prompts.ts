// What the CLI asks of its user. Prompts go to standard error, so that `--json` output stays valid.
import { text as readToEnd } from "node:stream/consumers";
import { WizardCancelledError } from "openclaw/plugin-sdk/setup";
import type { WizardPrompter } from "openclaw/plugin-sdk/setup";
import { createClackPrompter } from "openclaw/plugin-sdk/setup-runtime";

export async function readToken(): Promise<string> {
  const token = process.stdin.isTTY
    ? await ask((prompter) => prompter.text({ message: "GitHub token", sensitive: true }))
    : await readToEnd(process.stdin);
  if (token?.trim()) return token;
  throw new Error("No token was given. Try `gh auth token | openclaw copilot login`.");
}

/** Returns false without a terminal. */
export async function confirm(message: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  return (await ask((prompter) => prompter.confirm({ message }))) ?? false;
}

/** Returns `undefined` without a terminal. */
export async function askForText(message: string): Promise<string | undefined> {
  return process.stdin.isTTY ? ask((prompter) => prompter.text({ message })) : undefined;
}

/** Returns `undefined` on Ctrl-C. */
async function ask<Answer>(
  question: (prompter: WizardPrompter) => Promise<Answer>,
): Promise<Answer | undefined> {
  try {
    return await question(createClackPrompter(process.stderr));
  } catch (error) {
    if (error instanceof WizardCancelledError) return undefined;
    throw error;
  }
}
