// Writes messages into OpenClaw's transcript, after running the hooks that may change or suppress them.
import {
  getAgentHarnessHookRunner,
  projectAgentHarnessTranscriptMessageForDisplay,
  runAgentHarnessBeforeMessageWriteHook,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import { withIdentity } from "../openclaw/message-fields.js";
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

/** The messages that the hooks let through, ready to store. */
export function prepareMessages(run: WriteContext, messages: KeyedMessage[]): HostMessage[] {
  const { agentId, sessionKey, inputProvenance, prepareAssistantTranscriptMessage, runId } = run;
  return messages.flatMap(({ key, message: original }) => {
    const message = runAgentHarnessBeforeMessageWriteHook({
      // A hook may edit in place, and the original is also the turn's result.
      message: applyToolResultHook(run, { ...original }),
      agentId,
      sessionKey,
      prepareAssistantTranscriptMessage,
    });
    if (!message) return [];
    const hidden = run.trigger === "memory";
    const shown = projectAgentHarnessTranscriptMessageForDisplay({
      hidden,
      inputProvenance,
      message,
    });
    return withIdentity(shown, key, runId);
  });
}

/** Stores all or none, tells the chat's viewers, and returns the place of the last. */
export async function storeMessages(
  run: WriteContext,
  target: TranscriptTarget,
  messages: HostMessage[],
): Promise<TranscriptAnchor | undefined> {
  const rows = await appendToTranscript(
    { ...target, config: run.config, cwd: run.workspaceDir },
    messages,
  );
  for (const { appended, anchor, message, messageId } of rows) {
    if (!appended) continue;
    const messageSeq = anchor && anchor.activeMessagePosition + 1;
    const update = { message, messageId, messageSeq, runId: run.runId };
    await publishSessionTranscriptUpdateByIdentity({ ...target, update });
  }
  return rows.at(-1)?.anchor;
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
