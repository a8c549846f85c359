// `openclaw copilot ...`: arguments in, a printed report and an exit code out.
import type { OpenClawPluginApi } from "openclaw/plugin-sdk/plugin-entry";
import { listAgentIds } from "openclaw/plugin-sdk/agent-scope-runtime";
import { defaultRuntime } from "openclaw/plugin-sdk/runtime-env";
import type { LazyPool } from "../pool.js";

import { selectAgent } from "./agent.js";
import type { Agent, CommandContext } from "./agent.js";

import { renderForTerminal } from "./render.js";
import { describeFault, failed } from "./report.js";
import type { Block, Report } from "./report.js";

type Command = Parameters<Parameters<OpenClawPluginApi["registerCli"]>[0]>[0]["program"];

interface Options {
  agent?: string;
  json?: boolean;
  probe?: boolean;
  yes?: boolean;
  dryRun?: boolean;
  keepDefault?: boolean;
  tokenProfile?: boolean;
  undo?: boolean;
  purge?: boolean;
}

type Action = (agent: Agent, options: Options, args: string[]) => Promise<Report>;

const EXAMPLES: Block[] = [
  { heading: "Examples:" },
  {
    table: [
      ["To", "Run"],
      ["use your Copilot subscription", "openclaw copilot setup"],
      ["check it, with one model call", "openclaw copilot doctor --probe"],
      ["go back to the built-in runtime", "openclaw copilot setup --undo"],
      ["log in with the GitHub CLI's token", "gh auth token | openclaw copilot login"],
    ],
  },
];

export function defineCli(root: Command, context: CommandContext, pool: LazyPool): void {
  const define = (usage: string, description: string, action: Action): Command => {
    const command = root
      .command(usage)
      .description(description)
      .option("--agent <id>", "The agent to act for (default: the default agent)")
      .option("--json", "Print JSON");
    return command.action(() => run(command, context, action));
  };

  root.addHelpText("after", `\n${render(EXAMPLES)}`);

  define("doctor", "Check all that a turn needs, and name each fix", async (agent, options) => {
    const { doctor } = await import("./doctor.js");
    return doctor(agent, pool, options);
  }).option("--probe", "Also make one tiny model call, which spends quota");

  define("status", "Show the account, its quota and the gateway's runtimes", async (agent) => {
    const { status } = await import("./status.js");
    const { askGatewayForPool } = await import("./gateway-pool.js");
    return pool.borrow((client) => status(agent, client, askGatewayForPool));
  });

  define("models", "List the models that the account can use", async (agent) => {
    const { models } = await import("./models.js");
    return pool.borrow((client) => models(agent, client));
  });

  define(
    "setup [model]",
    "Route a model (default: github-copilot/auto) to the Copilot runtime",
    async (agent, options, [model]) => {
      const review = async (change: Block[]): Promise<boolean> => {
        if (!options.json) defaultRuntime.writeStdout(`${render(change)}\n\n`);
        if (options.dryRun || options.yes) return !options.dryRun;
        return !options.json && (await import("./prompts.js")).confirm("Write this change?");
      };
      if (options.undo) {
        if (options.agent) throw new Error("--undo acts on every agent. Leave out --agent.");
        const { undo } = await import("./undo.js");
        const askForModel = async (question: string): Promise<string | undefined> =>
          options.json ? undefined : (await import("./prompts.js")).askForText(question);
        return pool.borrow((client) =>
          undo(agent, client, { ...options, model, review, askForModel }),
        );
      }
      if (options.purge) throw new Error("--purge goes with --undo.");
      const { setup } = await import("./setup.js");
      const request = { ...options, model, agentOnly: options.agent !== undefined, review };
      return pool.borrow((client) => setup(agent, client, request));
    },
  )
    .option("--keep-default", "Leave the default model as it is")
    .option("--token-profile", "Let OpenClaw itself use your token variable, as /btw needs")
    .option("--undo", "Take every agent and chat off it. [model] replaces any model that needs it")
    .option("--purge", "With --undo, also delete the plugin's and the runtime's files")
    .option("--dry-run", "Show the change and write nothing")
    .option("-y, --yes", "Write the change without asking");

  define(
    "login",
    "Store a GitHub token, from a hidden prompt or standard input, as the agent's login",
    async (agent, _options, args) => {
      if (args.length > 0) {
        throw new Error("Give the token at the prompt or on standard input, not as an argument.");
      }
      const { login } = await import("./login.js");
      const token = await (await import("./prompts.js")).readToken();
      return pool.borrow((client) => login(agent, client, token));
    },
  )
    // The parser's own refusal would print the token.
    .allowExcessArguments()
    .allowUnknownOption();

  define("logout", "Remove the agent's login", async (agent) => {
    const { logout } = await import("./login.js");
    return pool.borrow((client) => logout(agent, client));
  });
}

async function run(command: Command, context: CommandContext, action: Action): Promise<void> {
  const options = command.opts<Options>();
  try {
    // An undo is for all agents, so any of them will do.
    const anyAgent = options.undo ? listAgentIds(context.config)[0] : undefined;
    const agent = selectAgent(context, options.agent ?? anyAgent);
    const { ok, data, blocks } = await action(agent, options, command.args);
    if (options.json) defaultRuntime.writeJson({ ok, ...data });
    else defaultRuntime.writeStdout(render(blocks));
    if (!ok) process.exitCode = 1;
  } catch (error) {
    if (options.json) defaultRuntime.writeJson({ ok: false, error: describeFault(error) });
    else defaultRuntime.error(render([{ findings: [failed(command.name(), error)] }]));
    process.exitCode = 1;
  }
}

function render(blocks: Block[]): string {
  return renderForTerminal(blocks, process.stdout.columns);
}
