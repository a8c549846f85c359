// Writes messages into OpenClaw's transcript, after running the hooks that may change or suppress them.
import {
  embeddedAgentLog,
  getAgentHarnessHookRunner,
  projectAgentHarnessTranscriptMessageForDisplay,
  runAgentHarnessBeforeMessageWriteHook,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import { isCustodyError } from "../openclaw/errors.js";
import { keyOf, withIdentity } from "../openclaw/message-fields.js";
import {
  appendToTranscript,
  publishSessionTranscriptUpdateByIdentity,
} from "../openclaw/transcript.js";
import type { TranscriptTarget } from "../openclaw/transcript.js";
import type { Attempt, HostMessage, TranscriptAnchor } from "../types.js";
import type { KeyedMessage } from "./history.js";

export type WriteContext = Partial<
  Pick<
    Attempt,
    | "agentId"
    | "config"
    | "inputProvenance"
    | "prepareAssistantTranscriptMessage"
    | "runId"
    | "sessionKey"
    | "workspaceDir"
  >
> & { trigger?: string };

/** Stored transcripts hold this, so it cannot change. */
export const RECOVERED = ":recovered";

/** A message ready to store, or `undefined` if a hook has suppressed it. */
export function prepareMessage(
  run: WriteContext,
  { key, message: original }: KeyedMessage,
): HostMessage | undefined {
  const { agentId, sessionKey, inputProvenance, prepareAssistantTranscriptMessage, runId } = run;
  const message = runAgentHarnessBeforeMessageWriteHook({
    // A hook may edit in place, and the original is also the turn's result.
    message: applyToolResultHook(run, { ...original }),
    agentId,
    sessionKey,
    prepareAssistantTranscriptMessage,
  });
  if (!message) return undefined;
  const hidden = run.trigger === "memory";
  const shown = projectAgentHarnessTranscriptMessageForDisplay({
    hidden,
    inputProvenance,
    message,
  });
  return withIdentity(shown, key, runId);
}

/** Stores a message, tells the chat's viewers, and returns its place. */
export async function storeMessage(
  run: WriteContext,
  target: TranscriptTarget,
  prepared: HostMessage,
): Promise<TranscriptAnchor | undefined> {
  const append = (message: HostMessage): ReturnType<typeof appendToTranscript> =>
    appendToTranscript({ ...target, config: run.config, cwd: run.workspaceDir }, [message]);
  const [{ appended, anchor, message, messageId }] = await append(prepared).catch(
    (error: unknown) => append(storableForm(prepared, error)),
  );
  if (appended) {
    const messageSeq = anchor && anchor.activeMessagePosition + 1;
    const update = { message, messageId, messageSeq, runId: run.runId };
    await publishSessionTranscriptUpdateByIdentity({ ...target, update }).catch((error: unknown) =>
      embeddedAgentLog.warn(`A stored message could not be announced: ${String(error)}`),
    );
  }
  return anchor;
}

/** Another form of a message that the host will never take as it is. Otherwise throws `error`. */
function storableForm(message: HostMessage, error: unknown): HostMessage {
  if (isCustodyError(error)) return withIdentity(message, keyOf(message) + RECOVERED, undefined);
  // A tool's details may be something that JSON cannot hold.
  if (error instanceof TypeError && message.role === "toolResult") {
    return { ...message, details: undefined };
  }
  throw error;
}

function applyToolResultHook({ agentId, sessionKey }: WriteContext, message: HostMessage) {
  const hooks = getAgentHarnessHookRunner();
  if (message.role !== "toolResult" || !hooks?.hasHooks("tool_result_persist")) return message;
  const call = { toolName: message.toolName, toolCallId: message.toolCallId };
  const outcome = hooks.runToolResultPersist(
    { ...call, message },
    { ...call, agentId, sessionKey },
  );
  return outcome?.message ?? message;
}
