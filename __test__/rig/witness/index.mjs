// A test-only plugin that stands where other plugins and chat channels would. Tests reach it by
// its gateway methods; `witness.record` returns what it has seen since `witness.forget`.
import { upsertAuthProfile } from "openclaw/plugin-sdk/provider-auth";
import { registerSandboxBackend } from "openclaw/plugin-sdk/sandbox";
import { readSessionTranscriptRawDelta } from "openclaw/plugin-sdk/session-transcript-runtime";
import { channel, receive } from "./channel.mjs";
import { contextEngine } from "./context-engine.mjs";
import { watchTools, watchTurns } from "./hooks.mjs";
import { note, record } from "./record.mjs";
import { createSandbox } from "./sandbox.mjs";
import { tools } from "./tools.mjs";
import { rollBackDeletion, steer, wrappedHarness } from "./wrapped-harness.mjs";

export default {
  id: "witness",
  register(api) {
    api.registerChannel({ plugin: channel });
    api.registerAgentHarness(wrappedHarness);
    api.registerContextEngine("witness", () => contextEngine);
    api.lifecycle.onDispose(registerSandboxBackend("witness", createSandbox));
    for (const tool of tools) api.registerTool(tool);
    api.registerSpeechProvider({
      id: "witness",
      label: "Witness",
      isConfigured: () => true,
      synthesize: async ({ text }) => ({
        audioBuffer: Buffer.from(`ID3${text}`),
        outputFormat: "mp3",
        fileExtension: ".mp3",
        voiceCompatible: true,
      }),
    });
    api.registerCommand({
      name: "witness",
      description: "Does nothing",
      agentPromptGuidance: ["The witness has a command."],
      handler: () => ({ text: "Seen." }),
    });
    watchTools(api);
    // These hooks change how a turn runs, so only the tests of hooks turn them on.
    if (api.pluginConfig?.watchTurns) watchTurns(api);

    const config = () => api.runtime.config.current();
    api.registerMcpServerConnectionResolver({
      serverName: "mail",
      resolve: ({ requesterSenderId }) => ({
        url: config().mcp.servers.mail.url,
        headers: { Authorization: `Bearer key-of-${requesterSenderId}` },
      }),
    });

    let lastRun;
    const methods = {
      record: () => record,
      forget: () => record.splice(0),
      receive: (message) => receive(config(), message),
      run(params) {
        lastRun = new AbortController();
        const abortSignal = lastRun.signal;
        return api.runtime.agent.runEmbeddedAgent({ config: config(), abortSignal, ...params });
      },
      stopRun: () => lastRun.abort(),
      wrap: (options) => note("wrap", { options }),
      steer,
      rollBackDeletion: (session) => rollBackDeletion(config, session),
      heartbeat: (params) => api.runtime.system.runHeartbeatOnce(params),
      inject: (injection) => api.session.workflow.enqueueNextTurnInjection(injection),
      setEnv,
      transcript,
      complete: (params) => api.runtime.llm.complete(params),
      // The CLI does the same, but takes many seconds to start.
      addAuthProfile: (profile) => upsertAuthProfile(profile),
      pools: () => {
        const pools = globalThis[Symbol.for("@openclaw/copilot/pools/v1")] ?? [];
        return Promise.all([...pools].map((pool) => pool.stats()));
      },
    };
    for (const [name, method] of Object.entries(methods)) {
      api.registerGatewayMethod(`witness.${name}`, async ({ params, respond }) => {
        try {
          respond(true, await method(params));
        } catch (error) {
          respond(false, undefined, { code: "UNAVAILABLE", message: error.message });
        }
      });
    }
  },
};

/** Every stored event of a chat, the hidden ones too. */
async function transcript(session) {
  const limits = { maxEvents: 1000, maxBytes: 64 * 1024 * 1024 };
  const page = await readSessionTranscriptRawDelta({ agentId: "main", ...session, ...limits });
  if (page.kind !== "page" || page.hasMore) throw new Error("The transcript is not one page");
  return page.events.map(({ event }) => event);
}

/** Spares a restart. `null` unsets a variable. Returns what puts them back. */
function setEnv(variables) {
  const before = {};
  for (const [name, value] of Object.entries(variables)) {
    before[name] = process.env[name] ?? null;
    if (value === null) delete process.env[name];
    else process.env[name] = value;
  }
  return before;
}
