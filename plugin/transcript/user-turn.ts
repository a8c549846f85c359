// What the user said, as the transcript should hold it: without the context that the model is given.
import { AsyncResource } from "node:async_hooks";
import { isCustodyError } from "../openclaw/errors.js";
import { keyOf } from "../openclaw/message-fields.js";
import type { HostUserMessage, UserTurnRecorder } from "../types.js";

export interface UserTurn {
  key: string;
  message: HostUserMessage;
  /** Whether the host has dealt with storing it. If not, `ChatTranscript` stores `message`. */
  storeByHost(): Promise<boolean>;
}

interface UserInput {
  text: string;
  /** The key if the host has given the message none. */
  fallbackKey: string;
  recorder?: UserTurnRecorder;
  /** An earlier attempt of the same run stored it. */
  alreadyStored?: boolean;
}

export async function resolveUserTurn(input: UserInput): Promise<UserTurn> {
  const { text, fallbackKey, recorder, alreadyStored } = input;
  const prepared = recorder?.getPersistedMessage?.() ?? (await recorder?.resolveMessage());
  const isSettled = (): boolean =>
    Boolean(alreadyStored || recorder?.hasPersisted() || recorder?.isBlocked());
  return {
    key: keyOf(prepared) ?? recorder?.getAdmissionReceipt()?.entryId ?? fallbackKey,
    message: prepared ?? { role: "user", content: text, timestamp: Date.now() },
    // The host knows a queued message's owner by the async context of its sender.
    storeByHost: AsyncResource.bind(async () => {
      try {
        if (!isSettled()) await recorder?.persistApproved({ retryIfUnpersisted: true });
      } catch (error) {
        if (!isCustodyError(error)) throw error;
      }
      return isSettled();
    }),
  };
}
