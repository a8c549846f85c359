// Shows a change to the config file, and writes it once the user has agreed.
import {
  mutateConfigFile,
  readConfigFileSnapshotForWrite,
} from "openclaw/plugin-sdk/config-mutation";
import { applyChanges, formatPath } from "./config-changes.js";
import type { Change } from "./config-changes.js";
import type { Block } from "./report.js";

export interface ReviewOptions {
  dryRun?: boolean;
  /** Shows the change, and tells whether to write it. */
  review(change: Block[]): Promise<boolean>;
}

/** Resolves to `undefined` once it is written, and otherwise to the reason why it was not. */
export async function reviewAndWrite(
  changes: Change[],
  { dryRun, review }: ReviewOptions,
  alsoShown: Block[] = [],
): Promise<{ ok: boolean; text: string } | undefined> {
  const { snapshot } = await readConfigFileSnapshotForWrite();
  const approved = await review([...describe(snapshot.path, changes), ...alsoShown]);
  if (dryRun) return { ok: true, text: "Nothing was written: this was a dry run." };
  if (!approved) return { ok: false, text: "Nothing was written. Pass --yes to write it." };
  if (changes.length === 0) return undefined;
  await mutateConfigFile({
    // If the file was edited during the confirmation prompt, the write fails rather than overwrite it.
    baseHash: snapshot.hash,
    afterWrite: { mode: "auto" },
    mutate: (draft) => applyChanges(draft, changes),
  });
  return undefined;
}

function describe(file: string, changes: Change[]): Block[] {
  if (changes.length === 0) return [];
  const shown = (value: unknown): string => JSON.stringify(value) ?? "-";
  const rows = changes.map(({ path, from, to }) => [formatPath(path), shown(from), shown(to)]);
  return [{ heading: `Changes to ${file}` }, { table: [["Setting", "Now", "New"], ...rows] }];
}
