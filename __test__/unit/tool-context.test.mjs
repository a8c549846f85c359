// A field that the host's tool factory is not given raises no error, so each is checked by name.
import { expect, test } from "vitest";
import { toolOptionsOf } from "../../dist/plugin/tools/options.js";

const PASSED_ON = {
  senderIsOwner: true,
  memberRoleIds: ["moderator"],
  ownerOnlyToolAllowlist: ["gateway"],
  groupId: "group-1",
  currentChannelId: "channel-1",
  replyToMode: "first",
  disableMessageTool: true,
  forceMessageTool: true,
  authProfileStore: { profiles: {} },
  runId: "run-1",
  onToolOutcome() {},
};

test("the tool factory gets the attempt's identity, routing, model and sandbox", () => {
  const sandbox = { enabled: true, workspaceAccess: "ro" };
  const compat = { supportsTools: true };
  const model = { api: "openai-completions", contextWindow: 8000, compat, input: ["image"] };
  const options = toolOptionsOf({
    attempt: { ...PASSED_ON, model, sessionKey: "agent:main:chat", toolsAllow: ["read"] },
    policySessionKey: "agent:main:sandbox",
    workspace: { sandbox, original: "workspace", dir: "copy", cwd: "copy" },
  });

  expect(options).toMatchObject({
    ...PASSED_ON,
    sessionKey: "agent:main:sandbox",
    runSessionKey: "agent:main:chat",
    modelApi: "openai-completions",
    modelContextWindowTokens: 8000,
    modelCompat: compat,
    modelHasVision: true,
    runtimeToolAllowlist: expect.arrayContaining(["read"]),
    sandbox,
    cwd: "copy",
    // A subagent starts from the real workspace, not from the sandbox's copy.
    spawnWorkspaceDir: "workspace",
  });
});
