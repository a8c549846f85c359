// Reads a chat's transcript from OpenClaw's database. `chat.history` would cut a long one short.
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { zstdDecompressSync } from "node:zlib";
import { marksIn } from "./marks.mjs";

const ACTIVE_EVENTS = `
  SELECT event_json, event_zstd FROM session_nodes
  JOIN session_transcript_active_events active ON active.session_id = current_session_id
  JOIN transcript_events event ON event.session_id = active.session_id AND seq = event_seq
  WHERE session_key = ? ORDER BY active_position`;

/** The messages of the active branch, as `{ role, marks }`. */
export function readTranscript({ agentDir }, sessionKey) {
  const file = join(agentDir, "openclaw-agent.sqlite");
  const database = new DatabaseSync(file, { readOnly: true, timeout: 10_000 });
  try {
    return database
      .prepare(ACTIVE_EVENTS)
      .all(sessionKey)
      .map((row) => JSON.parse(row.event_json ?? zstdDecompressSync(row.event_zstd)).message)
      .filter(Boolean)
      .map(({ role, model, content = "" }) => ({
        role,
        model,
        marks: marksIn(JSON.stringify(content)),
      }));
  } finally {
    database.close();
  }
}
