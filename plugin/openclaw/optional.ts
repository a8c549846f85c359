// The features that rest on host calls which a later OpenClaw may lack. Each has a module of its own, so
// that its imports fail alone.
import { embeddedAgentLog } from "openclaw/plugin-sdk/agent-harness-runtime";
import { explained, HostMismatch } from "./versions.js";

/** Loads the feature's module once. Without one of its calls, that gives `undefined` and one warning. */
export interface Feature<Module> {
  load(): Promise<Module | undefined>;
  /** What is lost and why, if anything. */
  loss(): Promise<string | undefined>;
}

function feature<Module>(name: string, importModule: () => Promise<Module>): Feature<Module> {
  let loading: Promise<{ module?: Module; loss?: string }> | undefined;
  const load = (): NonNullable<typeof loading> =>
    (loading ??= importModule().then(
      (module) => ({ module }),
      (error: unknown) => {
        const cause = explained(error);
        const reason =
          cause instanceof HostMismatch ? `lacks ${cause.call}` : `refused it (${String(error)})`;
        const loss = `The copilot runtime goes without ${name}: this OpenClaw ${reason}.`;
        embeddedAgentLog.warn(loss);
        return { loss };
      },
    ));
  return { load: async () => (await load()).module, loss: async () => (await load()).loss };
}

export const OPTIONAL = {
  configuredMcp: feature("the tools of mcp.servers", () => import("./configured-mcp.js")),
  requestBuilder: feature("most params and compat flags", () => import("./request-builder.js")),
  injections: feature("plugins' queued context", () => import("./injections.js")),
  pluginHints: feature(
    "the prompt hints of channels and plugins",
    () => import("./plugin-hints.js"),
  ),
  speech: feature("guidance on speech", () => import("./speech.js")),
  secretNames: feature("skill variables", () => import("./secret-names.js")),
  watchedSessions: feature("the list of watched sessions", () => import("./watched-sessions.js")),
  htmlEntities: feature("decoding of tool arguments", () => import("./html-entities.js")),
};
