// The official SDK with the session settings that our pool uses.
import { CopilotClient } from "@github/copilot-sdk";
import { CONTEXT_TOKENS, KEY, SYSTEM_MESSAGE, TOOLS } from "../workload.mjs";

const TURN_TIMEOUT_MS = 300_000;

export async function startClient(home) {
  const client = new CopilotClient({
    baseDirectory: home,
    workingDirectory: home,
    useLoggedInUser: false,
  });
  await client.start();
  return client;
}

export function sessionConfig(baseUrl, home) {
  return {
    model: "m1",
    provider: {
      type: "openai",
      wireApi: "completions",
      baseUrl,
      apiKey: KEY,
      modelId: "m1",
      wireModel: "m1",
      maxPromptTokens: CONTEXT_TOKENS,
    },
    workingDirectory: home,
    systemMessage: { mode: "replace", content: SYSTEM_MESSAGE },
    tools: TOOLS.map(({ execute, ...tool }) => ({
      ...tool,
      handler: execute,
      overridesBuiltInTool: true,
      skipPermission: true,
      defer: "never",
    })),
    availableTools: ["custom:*"],
    streaming: true,
    toolSearch: { enabled: false },
    largeOutput: { enabled: false },
    memory: { enabled: false },
    enableSessionTelemetry: false,
    enableConfigDiscovery: false,
    enableOnDemandInstructionDiscovery: false,
    enableFileHooks: false,
    enableHostGitOperations: false,
    enableSessionStore: false,
    enableSkills: false,
    skipEmbeddingRetrieval: true,
    skipCustomInstructions: true,
    customAgentsLocalOnly: true,
    embeddingCacheStorage: "in-memory",
    mcpOAuthTokenStorage: "in-memory",
  };
}

export async function send(session, prompt) {
  let streamed = "";
  const unsubscribe = session.on(
    "assistant.message_delta",
    ({ data }) => (streamed += data.deltaContent),
  );
  await session.sendAndWait({ prompt }, TURN_TIMEOUT_MS);
  unsubscribe();
  return streamed;
}
