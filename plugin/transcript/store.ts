// Where a run's messages are read from and written to.
import { appendToManager, openForWriting } from "../openclaw/transcript.js";
import type { TranscriptEvent, TranscriptTarget } from "../openclaw/transcript.js";
import type { Attempt, HostMessage, HostSessionManager, TranscriptAnchor } from "../types.js";
import { historyOf, readStoredHistory } from "./history.js";
import type { KeyedMessage } from "./history.js";
import { Position } from "./position.js";
import { readRecentHistory } from "./recent-history.js";
import { storeMessage } from "./write.js";
import type { WriteContext } from "./write.js";

export type StoreContext = WriteContext &
  Pick<Attempt, "sessionId" | "sessionManager" | "sessionPersistence" | "sessionTarget">;

export interface TranscriptStore {
  /** All of the history, or its newest `maxBytes`. */
  read(maxBytes?: number): Promise<KeyedMessage[]>;
  /** Like `read`, but may use a cache. */
  readCached(maxBytes: number): Promise<KeyedMessage[]>;
  /** Absent if the run keeps no messages. Returns the message's place, if the store has places. */
  write?(message: HostMessage): Promise<TranscriptAnchor | undefined>;
  /** Present with `write`. */
  openManager?(): Promise<HostSessionManager>;
  /** Present if a runtime session can be kept between turns. */
  readonly position?: Position;
}

export function openStore(
  run: StoreContext,
  isFromThisTurn: (event: TranscriptEvent) => boolean,
): TranscriptStore {
  const { agentId, sessionId, sessionKey, sessionManager, sessionTarget } = run;
  if (sessionManager) return managerStore(sessionManager);
  if (!(sessionTarget ?? sessionKey)) return EMPTY_STORE;
  const target = { agentId, sessionKey, ...sessionTarget, sessionId };
  if (run.sessionPersistence === "detached") return readOnlyStore(target);
  return {
    ...readOnlyStore(target),
    write: (message) => storeMessage(run, target, message),
    openManager: () => openForWriting(target),
    position: new Position(target, isFromThisTurn),
  };
}

/** For a run that belongs to no chat. */
const EMPTY_STORE: TranscriptStore = { read: async () => [], readCached: async () => [] };

/** A stored chat as a detached run sees it. */
function readOnlyStore(target: TranscriptTarget): TranscriptStore {
  return {
    read: (maxBytes) => readStoredHistory(target, maxBytes),
    readCached: (maxBytes) => readRecentHistory(target, maxBytes),
  };
}

/** For a caller that passes a session manager of its own. */
function managerStore(manager: HostSessionManager): TranscriptStore {
  const read = async (): Promise<KeyedMessage[]> => historyOf(manager);
  return {
    read,
    readCached: read,
    openManager: async () => manager,
    async write(message) {
      await appendToManager(manager, message);
      return undefined;
    },
  };
}
