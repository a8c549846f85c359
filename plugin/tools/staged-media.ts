// A model may name an attachment by the id that its sender's app gave it, not by its path in the sandbox.
import type { Attempt } from "../types.js";

const STAGED =
  /^media\/inbound\/openclaw-staged-[\da-f-]{36,64}\/input-((file_[^/\\]+?)(?:\.[^./\\]+)?)$/;

/** With and without the extension. An id that two files share names neither. */
export function stagedPathsByFileId(media: Attempt["media"] = []): Map<string, string> {
  const paths = new Map<string, Set<string>>();
  for (const { path = "", staged } of media) {
    for (const id of (staged && STAGED.exec(path)?.slice(1)) || []) {
      paths.set(id, (paths.get(id) ?? new Set<string>()).add(path));
    }
  }
  return new Map([...paths].flatMap(([id, [path, other]]) => (other ? [] : [[id, path]])));
}
