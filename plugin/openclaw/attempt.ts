// The deprecated parts of OpenClaw's API for a running attempt.
import * as harness from "openclaw/plugin-sdk/agent-harness-runtime";
import type { EmbeddedBlockChunker } from "openclaw/plugin-sdk/agent-runtime";
import type { Attempt } from "../types.js";
import { type Awaitable, newest } from "./versions.js";

export const startAgentEndSideEffects: Awaitable<typeof harness.runAgentEndSideEffects> = newest(
  harness,
  "runAgentEndSideEffects",
);

export type BlockChunker = EmbeddedBlockChunker;
export type RunHandle = Parameters<typeof harness.setActiveEmbeddedRun>[1];

type Injection = Required<NonNullable<RunHandle["messageInjectionV2"]>>;

/** What to do with a message that arrives during a turn. */
export interface Steering {
  isAvailable: Injection["isAvailable"];
  /** Returns whether the message answered a pending question. */
  answerQuestion: Injection["claimPendingUserInputAnswer"];
  cancelQuestion: Injection["cancelPendingUserInput"];
  steer: Injection["queueMessage"];
}

/** What a later host gives the `Async` methods in place of `assertCurrent`. */
interface Preparation {
  prepareCurrent(): Promise<void>;
  assertCurrent(): void;
  /** For a pending question, whose policy the host still checks synchronously. */
  compatAssertCurrent(): void;
}

type Options = Parameters<Steering["steer"]>[1];
type Kind = Parameters<Steering["steer"]>[3];

/** A host calls the methods by the names that it knows. */
export function injectionFields(
  steering: Steering,
): Pick<RunHandle, "messageInjectionV2" | "queueMessage"> {
  const prepared = async (preparation: Preparation): Promise<() => void> => {
    await preparation.prepareCurrent();
    return () => {
      preparation.assertCurrent();
      preparation.compatAssertCurrent();
    };
  };
  const successors = {
    claimPendingUserInputAnswerAsync: async (
      text: string,
      options: Options,
      preparation: Preparation,
      kind: Kind,
    ) => steering.answerQuestion(text, options, await prepared(preparation), kind),
    cancelPendingUserInputAsync: async (resolvedBy: string, preparation: Preparation, kind: Kind) =>
      steering.cancelQuestion(resolvedBy, await prepared(preparation), kind),
    queueMessageAsync: async (
      text: string,
      options: Options,
      preparation: Preparation,
      kind: Kind,
    ) => steering.steer(text, options, await prepared(preparation), kind),
  };
  return {
    messageInjectionV2: {
      version: 2,
      isAvailable: steering.isAvailable,
      claimPendingUserInputAnswer: steering.answerQuestion,
      cancelPendingUserInput: steering.cancelQuestion,
      queueMessage: steering.steer,
      ...successors,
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
