// The environment that keeps a run on loopback and away from the developer's own accounts.
// Call `isolateEnv()` first in any process that starts the Copilot runtime itself.

export const GITHUB_TOKEN_VARIABLES = [
  "OPENCLAW_GITHUB_TOKEN",
  "COPILOT_GITHUB_TOKEN",
  "GH_TOKEN",
  "GITHUB_TOKEN",
];

/** Without a stand-in, the runtime's GitHub calls go to a port that only root could open. */
export function runtimeEnv(githubOrigin = "http://127.0.0.1:1") {
  return {
    COPILOT_API_URL: githubOrigin,
    COPILOT_DEBUG_GITHUB_API_URL: githubOrigin,
    COPILOT_OFFLINE: "true",
    COPILOT_TELEMETRY_DISABLED: "true",
    COPILOT_DISABLE_KEYTAR: "1",
  };
}

export function isolateEnv() {
  for (const name of Object.keys(process.env)) {
    if (GITHUB_TOKEN_VARIABLES.includes(name) || /^(https?|all|no)_proxy$/i.test(name)) {
      delete process.env[name];
    }
  }
  Object.assign(process.env, runtimeEnv());
}
