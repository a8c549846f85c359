// A test-only plugin that stands where other plugins and chat channels would. Tests reach it by
// its gateway methods; `witness.record` returns what it has seen since `witness.forget`.
import { upsertAuthProfile } from "openclaw/plugin-sdk/provider-auth";
import { channel, receive } from "./channel.mjs";
import { contextEngine } from "./context-engine.mjs";
import { watchTools, watchTurns } from "./hooks.mjs";
import { record } from "./record.mjs";
import { tools } from "./tools.mjs";
import { wrappedHarness } from "./wrapped-harness.mjs";

export default {
  id: "witness",
  register(api) {
    api.registerChannel({ plugin: channel });
    api.registerAgentHarness(wrappedHarness);
    api.registerContextEngine("witness", () => contextEngine);
    for (const tool of tools) api.registerTool(tool);
    watchTools(api);
    // These hooks change how a turn runs, so only the tests of hooks turn them on.
    if (api.pluginConfig?.watchTurns) watchTurns(api);

    const config = () => api.runtime.config.current();
    const methods = {
      record: () => record,
      forget: () => record.splice(0),
      receive: (message) => receive(config(), message),
      run: (params) => api.runtime.agent.runEmbeddedAgent({ config: config(), ...params }),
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
