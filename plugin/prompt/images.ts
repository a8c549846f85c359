import {
  detectAndLoadAgentHarnessPromptImages,
  resolveAttemptFsWorkspaceOnly,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import type { Image } from "../../lib/index.cjs";
import type { Run } from "../attempt/scope.js";
import type { Attempt } from "../types.js";

type Input = Pick<
  Attempt,
  "prompt" | "images" | "imageOrder" | "media" | "userTurnTranscriptRecorder"
>;

/** A message's attached images and those that it names by path, as far as file policy allows. */
export async function loadImages(
  { attempt, agentId, workspace }: Run,
  input: Input,
): Promise<Image[]> {
  const { config, model } = attempt;
  if (!model.input?.includes("image")) return input.images ?? [];
  const { sandbox } = workspace;
  const { images } = await detectAndLoadAgentHarnessPromptImages({
    prompt: input.prompt,
    existingImages: input.images,
    imageOrder: input.imageOrder,
    media: input.media,
    userTurnTranscriptRecorder: input.userTurnTranscriptRecorder,
    config,
    model,
    workspaceDir: workspace.dir,
    agentWorkspaceDir: workspace.original,
    workspaceOnly:
      attempt.requireWorkspaceOnly ??
      resolveAttemptFsWorkspaceOnly({ config, sessionAgentId: agentId }),
    sandbox: sandbox?.fsBridge && { root: sandbox.workspaceDir, bridge: sandbox.fsBridge },
  });
  return images;
}
