import { expect, test } from "vitest";
import { inspectConfig, resolveCopilotProvider } from "@openclaw/copilot";

const agentRuntime = { id: "copilot" };
const inspect = (config) => inspectConfig(JSON.stringify(config));

const CONFIG = `// Настройки шлюза
{
  agents: {
    defaults: {
      model: "github-copilot/auto", /* the subscription */
      modelPolicy: {},
      models: { 'github-copilot/auto': { agentRuntime: { id: "copilot" }, }, },
    },
    entries: { helper: { name: "助手 🦞", models: { "本地/*": { agentRuntime: { id: "copilot" } } } } },
  },
  models: {
    providers: {
      本地: { baseUrl: "https://api.example.com/v1", apiKey: "\${KEY}", models: [{ id: "m1" },] },
    },
  },
}
`;

test.each([
  ["as typed", CONFIG],
  ["with a byte-order mark", `\ufeff${CONFIG}`],
  ["with CRLF", CONFIG.replaceAll("\n", "\r\n")],
  ["with no-break spaces", CONFIG.replaceAll("  ", "\u00a0")],
])("a config with comments, trailing commas and other scripts is read %s", async (_, text) => {
  expect(await inspectConfig(text)).toEqual({
    routes: [
      {
        model: "github-copilot/auto",
        mode: "github-copilot",
        path: 'agents.defaults.models["github-copilot/auto"].agentRuntime',
      },
      {
        model: "本地/*",
        agentId: "helper",
        mode: "byok",
        path: 'agents.entries.helper.models["本地/*"].agentRuntime',
      },
    ],
    problems: [],
  });
});

test("a syntax error has its line and column, and quotes nothing", async () => {
  expect(await inspectConfig('{\r\n  名前: "a"\r\n  apiKey: "s3cret" }')).toEqual({
    routes: [],
    problems: [
      {
        code: "CONFIG_SYNTAX",
        path: "",
        message: "The config is not valid JSON5 at line 3 column 3: expected comma.",
        fix: expect.any(String),
        line: 3,
        column: 3,
      },
    ],
  });
});

test("nesting without end is a problem, not a crash", async () => {
  const { problems } = await inspectConfig("{a:".repeat(1_000_000));
  expect(problems).toMatchObject([{ message: expect.stringContaining("levels of nesting") }]);
});

test("each thing that would stop a route is listed with its path", async () => {
  const { problems } = await inspect({
    plugins: { allow: ["@openclaw/copilot"] },
    agents: {
      defaults: { agentRuntime, modelPolicy: { allow: ["openai/*", "github-copilot/*"] } },
    },
    models: {
      providers: {
        openai: { agentRuntime },
        gemini: { agentRuntime, baseUrl: "https://example.com", api: "google-generative-ai" },
        "github-copilot": { agentRuntime, params: { githubDomain: "example.com" } },
      },
    },
  });
  expect(problems.map(({ code, path }) => [code, path])).toEqual([
    ["CONFIG_PLUGIN_NOT_ALLOWED", "plugins.allow"],
    ["CONFIG_MODEL_UNSUPPORTED", "agents.defaults.agentRuntime"],
    ["CONFIG_NATIVE_PROVIDER", "models.providers.openai.agentRuntime"],
    ["CONFIG_MODEL_UNSUPPORTED", "models.providers.gemini.api"],
    ["CONFIG_ENDPOINT_REFUSED", "models.providers.github-copilot.params.githubDomain"],
    ["CONFIG_MODEL_NOT_ALLOWED", "agents.defaults.modelPolicy.allow"],
  ]);
  expect(problems[0].fix).toBe('Write "copilot" instead.');
});

test("a refused endpoint is reported in the words that its turn would use", async () => {
  const local = { baseUrl: "http://localhost:11434", api: "ollama", agentRuntime };
  const { problems } = await inspect({ models: { providers: { local } } });
  const [{ path, message, fix }] = problems;
  expect(path).toBe("models.providers.local.baseUrl");
  const model = { provider: "local", id: "m1", ...local };
  await expect(resolveCopilotProvider({ model })).rejects.toThrow(`${message} ${fix}`);
});

test("anything but text is refused", async () => {
  await expect(inspectConfig({})).rejects.toMatchObject({ code: "COPILOT_INVALID_INPUT" });
});
