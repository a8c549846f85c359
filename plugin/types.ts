import type { AgentHarnessV2, AnyAgentTool } from "openclaw/plugin-sdk/agent-harness";
import type {
  AgentHarnessAttemptParamsV2,
  AgentHarnessAttemptResult,
  AgentMessage,
} from "openclaw/plugin-sdk/agent-harness-runtime";
import type { CopilotModel, TurnRequest } from "../lib/index.cjs";

/** What an attempt may carry beyond OpenClaw's standard fields. */
export type CopilotAttemptOptions = Pick<
  TurnRequest,
  | "auth"
  | "copilotHome"
  | "enableSessionTelemetry"
  | "hooksConfig"
  | "infiniteSessionConfig"
  | "permissionPolicy"
  | "reasoningEffort"
>;

export type CopilotAttemptParams = Omit<AgentHarnessAttemptParamsV2, "model"> &
  CopilotAttemptOptions & { model: HostModel | CopilotModel | string };

export type Attempt = AgentHarnessAttemptParamsV2 & CopilotAttemptOptions;
export type AttemptResult = Extract<AgentHarnessAttemptResult, { terminal: unknown }>;
export type Terminal = AttemptResult["terminal"];

export type HostConfig = NonNullable<Attempt["config"]>;
export type HostModel = AgentHarnessAttemptParamsV2["model"];
export type HostTool = AnyAgentTool;
export type HostToolResult = Awaited<ReturnType<HostTool["execute"]>>;
export type HostMessage = AgentMessage;
export type HostUserMessage = Extract<AgentMessage, { role: "user" }>;
export type HostAssistantMessage = Extract<AgentMessage, { role: "assistant" }>;
export type HostSessionManager = NonNullable<Attempt["sessionManager"]>;
export type UserTurnRecorder = NonNullable<Attempt["userTurnTranscriptRecorder"]>;
export type TranscriptAnchor = Omit<
  NonNullable<ReturnType<UserTurnRecorder["getAdmissionReceipt"]>>,
  "logicalTurnId" | "role"
>;

/** The first argument of one of the harness's methods. */
export type HarnessParams<Method extends keyof AgentHarnessV2> =
  NonNullable<AgentHarnessV2[Method]> extends (params: infer Params, ...rest: never[]) => unknown
    ? Params
    : never;

export type HarnessResult<Method extends keyof AgentHarnessV2> =
  NonNullable<AgentHarnessV2[Method]> extends (...args: never[]) => infer Result
    ? NonNullable<Awaited<Result>>
    : never;
