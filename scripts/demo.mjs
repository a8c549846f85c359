// `npm start`: a short conversation through real OpenClaw, this plugin and the real Copilot
// runtime, in a throwaway state that is removed afterwards.
import { styleText } from "node:util";
import { defaultModel, route } from "../__test__/rig/config.mjs";
import { startGateway } from "../__test__/rig/gateway.mjs";
import { createOpenClaw } from "../__test__/rig/openclaw.mjs";
import { runtimeProcesses } from "../__test__/rig/processes.mjs";
import { step, TaskError } from "./command.mjs";
import { chooseModel, NOTES_FILE, parseFlags, USAGE } from "./demo-model.mjs";

const NOTES = "The launch is on Thursday at 09:30.\nPriya brings the lemon cake.\n";
const QUESTIONS = [`Read ${NOTES_FILE}. When is the launch?`, "And who brings the cake?"];

const cleanup = new AsyncDisposableStack();
process.once("SIGINT", () => cleanup.disposeAsync().finally(() => process.exit(130)));

try {
  const flags = parseFlags();
  if (flags.help) console.log(USAGE);
  else await demonstrate(await chooseModel(flags));
} catch (error) {
  if (!(error instanceof TaskError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await cleanup.disposeAsync();
}

async function demonstrate(model) {
  cleanup.defer(() => model.close?.());
  console.log(`Model: ${model.description}`);

  const openclaw = await createOpenClaw({ env: model.env, online: model.online });
  cleanup.defer(() => openclaw.remove());
  await step("Installing the plugin into a throwaway OpenClaw", () => openclaw.installCopilot());
  await openclaw.configure(model.config, route(model.ref), defaultModel(model.ref), {
    // A real model would otherwise get a shell on this machine.
    tools: { allow: ["read"], fs: { workspaceOnly: true } },
  });
  await openclaw.writeWorkspaceFile(NOTES_FILE, NOTES);

  const gateway = await step("Starting the gateway", () => startGateway(openclaw));
  cleanup.defer(() => gateway.stop());
  const chat = await gateway.openChat();
  for (const question of QUESTIONS) await ask(chat, question);

  const [runtime] = await runtimeProcesses(gateway.pid);
  if (!runtime) throw new TaskError(`The Copilot runtime did not run.\n${gateway.output}`);
  console.log(`\nBoth turns ran on the Copilot runtime (process ${runtime.pid}).`);
}

async function ask(chat, question) {
  console.log(`\n${styleText("bold", "You:")} ${question}`);
  let shown = "";
  const show = (text) => {
    process.stdout.write(shown ? text : `${styleText("bold", "Agent:")} ${text}`);
    shown += text;
  };
  const { state, text, error } = await chat.send(question, {
    onDelta: show,
    onAgentEvent({ stream, data }) {
      if (stream !== "tool" || data.phase !== "start") return;
      if (shown) console.log();
      shown = "";
      console.log(styleText("dim", `Tool: ${data.name} ${JSON.stringify(data.args)}`));
    },
  });
  if (state !== "final") throw new TaskError(`The turn failed: ${error ?? state}`);
  // The gateway throttles deltas, so the last words may come only with the final message.
  if (text.startsWith(shown)) show(text.slice(shown.length));
  console.log();
}
