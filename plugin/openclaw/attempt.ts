// The deprecated parts of OpenClaw's API for a running attempt.
import type { setActiveEmbeddedRun } from "openclaw/plugin-sdk/agent-harness-runtime";
import type { EmbeddedBlockChunker } from "openclaw/plugin-sdk/agent-runtime";
import type { Attempt } from "../types.js";

// Deprecated after 2026.9.6, for `prepareWatchedSessionsHarnessContext` and `runAgentEndSideEffectsAsync`.
export {
  buildWatchedSessionsHarnessContext,
  runAgentEndSideEffects,
} from "openclaw/plugin-sdk/agent-harness-runtime";

export type BlockChunker = EmbeddedBlockChunker;
export type RunHandle = Parameters<typeof setActiveEmbeddedRun>[1];

type Injection = Required<NonNullable<RunHandle["messageInjectionV2"]>>;

/** What to do with a message that arrives during a turn. */
export interface Steering {
  isAvailable: Injection["isAvailable"];
  /** Returns whether the message answered a pending question. */
  answerQuestion: Injection["claimPendingUserInputAnswer"];
  cancelQuestion: Injection["cancelPendingUserInput"];
  steer: Injection["queueMessage"];
}

/** The three methods' names are deprecated after 2026.9.6, each for the same name with `Async`. */
export function injectionFields(
  steering: Steering,
): Pick<RunHandle, "messageInjectionV2" | "queueMessage"> {
  return {
    messageInjectionV2: {
      version: 2,
      isAvailable: steering.isAvailable,
      claimPendingUserInputAnswer: steering.answerQuestion,
      cancelPendingUserInput: steering.cancelQuestion,
      queueMessage: steering.steer,
    },
    queueMessage: (text, options) => steering.steer(text, options, () => {}, "run"),
  };
}

/** `agent-runtime` is a large, deprecated barrel, so only a run that streams blocks loads it. */
export async function createBlockChunker(
  chunking: NonNullable<Attempt["blockReplyChunking"]>,
): Promise<BlockChunker> {
  const { EmbeddedBlockChunker } = await import("openclaw/plugin-sdk/agent-runtime");
  return new EmbeddedBlockChunker(chunking);
}
